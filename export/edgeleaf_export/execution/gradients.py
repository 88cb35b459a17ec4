"""How much the logits depend on each tensor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from edgeleaf_export.execution.interpreter import Tensor, apply
from edgeleaf_export.ir import INPUT, Array, Graph, Layer

BATCH = 4  # every tensor and its gradient are held at once


@dataclass(frozen=True)
class Gradient:
    layer: Layer
    inputs: list[Tensor]
    output: Tensor
    gradient: Tensor


def gradients_at(graph: Graph, photos: Array, layers: Sequence[Layer], at_input: bool) -> Iterator[Gradient]:
    """Gradients of a random contrast between each photo's logits, batch by batch.

    They are taken at each layer's output, or at its input through that layer alone. The mean square of
    (a change there) x (the gradient) estimates the squared error that the change adds to the logits.
    """
    random = np.random.default_rng(0)

    def batch(photos: Array) -> Iterator[Gradient]:
        values, reads = {INPUT: apply(graph[INPUT], [tf.constant(photos)])}, {}
        with tf.GradientTape() as tape:
            tape.watch(values[INPUT])
            for layer in graph.layers[1:]:
                reads[layer.name] = [tf.identity(values[name]) for name in layer.inputs]
                values[layer.name] = apply(layer, reads[layer.name])
        logits = values[graph.output.name]
        contrast = random.normal(size=logits.shape)
        contrast -= contrast.mean(3, keepdims=True)
        contrast /= np.linalg.norm(contrast, axis=3, keepdims=True)
        # Never both kinds at once: TensorFlow leaks a gradient that it returns twice.
        sources = [reads[layer.name][0] if at_input else values[layer.name] for layer in layers]
        gradients = tape.gradient(logits, sources, tf.constant(contrast, tf.float32))
        for layer, gradient in zip(layers, gradients, strict=True):
            yield Gradient(layer, reads[layer.name], values[layer.name], gradient)

    for start in range(0, len(photos), BATCH):
        yield from batch(photos[start : start + BATCH])
