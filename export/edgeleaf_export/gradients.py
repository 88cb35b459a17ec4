"""How much the logits depend on each tensor."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from edgeleaf_export.forward import Tensor, apply
from edgeleaf_export.graph import INPUT, Array, Graph, Layer

BATCH = 8


@dataclass(frozen=True)
class Slope:
    layer: Layer
    inputs: list[Tensor]
    output: Tensor
    input_gradient: Tensor  # of the first input, through this layer alone
    output_gradient: Tensor


def slopes(graph: Graph, photos: Array) -> Iterator[Slope]:
    """Each layer's gradients, batch by batch, of a random contrast between each photo's logits.

    The mean square of (change in a tensor) x (its gradient) then estimates the logits' squared error.
    """
    random, layers = np.random.default_rng(0), graph.layers[1:]
    for start in range(0, len(photos), BATCH):
        values = {INPUT: apply(graph[INPUT], [tf.constant(photos[start : start + BATCH])])}
        reads = {}
        with tf.GradientTape() as tape:
            tape.watch(values[INPUT])
            for layer in layers:
                reads[layer.name] = [tf.identity(values[name]) for name in layer.inputs]
                values[layer.name] = apply(layer, reads[layer.name])
        logits = values[graph.output.name]
        contrast = random.normal(size=logits.shape)
        contrast -= contrast.mean(3, keepdims=True)
        contrast /= np.linalg.norm(contrast, axis=3, keepdims=True)
        sources = [(reads[layer.name][0], values[layer.name]) for layer in layers]
        gradients = tape.gradient(logits, sources, tf.constant(contrast, tf.float32))
        for layer, pair in zip(layers, gradients, strict=True):
            yield Slope(layer, reads[layer.name], values[layer.name], *pair)
