"""Win back accuracy after pruning: turn the graph into a Keras model, train it, and copy the weights back."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import Any

import keras
import numpy as np
from keras import ops

from edgeleaf_export.forward import Tensor, activations, apply, kernel_of
from edgeleaf_export.graph import INPUT, WEIGHTED, Array, Graph, Layer

Batches = Callable[[int], tuple[Array, Array]]  # step -> photos and their target probabilities
Fit = Callable[[Any, Any, Batches, int, float], None]  # model, loss, batches, steps, learning rate

RATE = 0.025
MIN_FAN_IN = 32  # or a depthwise layer's few weights would each take large steps


class Trainable(keras.Model):  # type: ignore[misc]
    """The graph's weights, as a change from where they began.

    Each changes in units set by the statistics of its input and output, measured afresh, and around its
    input's mean. That conditions training as batch norm would, without the cost, and leaves no running
    statistics to go stale. All the changes are one vector, which makes the optimizer quick to trace and run.
    """

    def __init__(self, graph: Graph, photos: Array) -> None:
        super().__init__()
        self.source = graph
        mean, deviation = _moments(graph, photos)
        parts: list[list[Array]] = []
        channels = 0
        for layer in self._weighted():
            kernel, made = kernel_of(layer), deviation[layer.name]
            axes = (-1,) if layer.op == "conv" else (-1, 1)  # where the kernel has its output channels
            unit = made.reshape(axes) / deviation[layer.inputs[0]][:, None]
            unit = unit * (kernel != 0) / np.sqrt(max(layer.weight[0].size, MIN_FAN_IN))
            owner = (channels + np.arange(len(made))).reshape(axes)
            spread = np.broadcast_arrays(kernel, unit, mean[layer.inputs[0]][:, None], owner)
            parts.append([*(each.ravel() for each in spread), layer.bias, made / 4])
            channels += len(made)
        joined = [np.concatenate(each).astype(np.float32) for each in zip(*parts, strict=True)]
        self.start, self.unit, self.centre, owners, self.bias_start, self.bias_unit = joined
        self.owners = owners.astype(np.int32)
        self.change = self.add_weight(self.start.shape, "zeros")
        self.bias_change = self.add_weight(self.bias_start.shape, "zeros")
        self.built = True

    def _weighted(self) -> list[Layer]:
        return [layer for layer in self.source.layers if layer.op in WEIGHTED]

    def parameters(self) -> dict[str, tuple[Tensor, Tensor]]:
        layers, change = self._weighted(), self.change * self.unit
        moved = ops.segment_sum(change * self.centre, self.owners, len(self.bias_start))
        kernels = ops.split(
            change + self.start, np.cumsum([each.weight.size for each in layers])[:-1].tolist()
        )
        biases = self.bias_change * self.bias_unit - moved + self.bias_start
        biases = ops.split(biases, np.cumsum([each.bias.size for each in layers])[:-1].tolist())
        return {
            layer.name: (ops.reshape(kernel, kernel_of(layer).shape), bias)
            for layer, kernel, bias in zip(layers, kernels, biases, strict=True)
        }

    def call(self, photos: Tensor) -> Tensor:
        parameters, values = self.parameters(), {INPUT: apply(self.source[INPUT], [photos])}
        for layer in self.source.layers[1:]:
            values[layer.name] = apply(
                layer, [values[name] for name in layer.inputs], parameters.get(layer.name)
            )
        return values[self.source.output.name][:, 0, 0]

    def result(self) -> Graph:
        changes = {}
        for name, pair in self.parameters().items():
            layer, (kernel, bias) = self.source[name], map(ops.convert_to_numpy, pair)
            weight = kernel.transpose((3, 0, 1, 2) if layer.op == "conv" else (2, 0, 1, 3))
            changes[name] = replace(layer, weight=np.ascontiguousarray(weight), bias=bias)
        return self.source.replacing(changes)


def _moments(graph: Graph, photos: Array) -> tuple[dict[str, Array], dict[str, Array]]:
    """Each channel's mean and deviation."""
    pixels = photos.reshape(len(photos), -1, 3).astype(np.float32) - graph[INPUT].offset
    means, deviations = {}, {}
    for layer, values in chain([(graph[INPUT], pixels)], activations(graph, photos, len(photos))):
        some = values[:, :: values.shape[1] // 256 | 1]
        means[layer.name], deviation = some.mean((0, 1)), some.std((0, 1))
        deviations[layer.name] = (
            deviation + 0.1 * deviation.mean() + 1e-6
        )  # a near-dead channel must not race
    return means, deviations


def recover(graph: Graph, batches: Batches, steps: int, fit: Fit) -> Graph:
    """Weights that are zero stay zero."""
    model = Trainable(graph, np.concatenate([batches(step)[0] for step in range(3)]))
    fit(model, keras.losses.CategoricalCrossentropy(from_logits=True), batches, steps, RATE)
    return model.result()
