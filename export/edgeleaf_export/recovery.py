"""Win back accuracy after pruning: turn the graph into a Keras model, train it, and copy the weights back."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import keras
import numpy as np
from keras import ops

from edgeleaf_export.forward import Tensor, activations, apply, kernel_of
from edgeleaf_export.graph import INPUT, WEIGHTED, Array, Graph, Layer

Batches = Callable[[int], tuple[Array, Array]]  # step -> photos and their target probabilities
Fit = Callable[[Any, Any, Batches, int, float], None]  # model, loss, batches, steps, learning rate

RATE = 0.01


class _Tuned(keras.layers.Layer):  # type: ignore[misc]
    """A layer's weights as a change from where they began, in units set by its inputs' and outputs' statistics.

    That conditions training as batch norm would, without its cost, and leaves no running statistics to go stale.
    """

    def __init__(self, layer: Layer, read: Array, made: Array) -> None:
        super().__init__()
        self.source, self.start = layer, kernel_of(layer)
        fan_in = max(layer.weight[0].size, 32)
        out = made[1] if layer.op == "conv" else made[1][:, None]
        self.unit = (out / read[1][:, None] / np.sqrt(fan_in) * (self.start != 0)).astype(np.float32)
        self.bias_unit, self.centre = made[1] / 4, read[0][:, None]
        self.change = self.add_weight(self.start.shape, "zeros")
        self.bias_change = self.add_weight(layer.bias.shape, "zeros")

    def parameters(self) -> tuple[Tensor, Tensor]:
        change = self.change * self.unit
        moved = ops.sum(change * self.centre, axis=(0, 1, 2) if self.source.op == "conv" else (0, 1, 3))
        return change + self.start, self.bias_change * self.bias_unit - moved + self.source.bias

    def result(self) -> Layer:
        kernel, bias = map(ops.convert_to_numpy, self.parameters())
        weight = kernel.transpose((3, 0, 1, 2) if self.source.op == "conv" else (2, 0, 1, 3))
        return replace(self.source, weight=np.ascontiguousarray(weight), bias=bias)


class _Trainable(keras.Model):  # type: ignore[misc]
    def __init__(self, graph: Graph, photos: Array) -> None:
        super().__init__()
        self.source = graph
        moments = _moments(graph, photos)
        self.tuned = {
            layer.name: _Tuned(layer, moments[layer.inputs[0]], moments[layer.name])
            for layer in graph.layers
            if layer.op in WEIGHTED
        }
        self.built = True

    def call(self, photos: Tensor) -> Tensor:
        values = {INPUT: apply(self.source[INPUT], [photos])}
        for layer in self.source.layers[1:]:
            parameters = self.tuned[layer.name].parameters() if layer.op in WEIGHTED else None
            values[layer.name] = apply(layer, [values[name] for name in layer.inputs], parameters)
        return values[self.source.output.name][:, 0, 0]


def _moments(graph: Graph, photos: Array) -> dict[str, Array]:
    """Each channel's mean and deviation, measured afresh."""
    pixels = photos.reshape(len(photos), -1, 3).astype(np.float32) - graph[INPUT].offset
    moments = {}
    for name, values in [(INPUT, pixels), *((k.name, v) for k, v in activations(graph, photos, len(photos)))]:
        deviation = values.std((0, 1))
        moments[name] = np.stack([values.mean((0, 1)), deviation + 0.1 * np.median(deviation) + 1e-6])
    return moments


def recover(graph: Graph, batches: Batches, steps: int, fit: Fit) -> Graph:
    """Weights that are zero stay zero."""
    model = _Trainable(graph, np.concatenate([batches(step)[0] for step in range(2)]))
    fit(model, keras.losses.CategoricalCrossentropy(from_logits=True), batches, steps, RATE)
    return graph.replacing({name: tuned.result() for name, tuned in model.tuned.items()})
