"""Win back accuracy after pruning: turn the graph into a Keras model, train it, and copy the weights back."""

from collections.abc import Container
from dataclasses import dataclass, replace

import keras
import numpy as np
from keras import ops
from scipy.special import log_softmax

from edgeleaf_export.deadline import Deadline
from edgeleaf_export.distillation.pacing import Batches, fit_in_time
from edgeleaf_export.execution.interpreter import Tensor, apply, kernel_of
from edgeleaf_export.execution.reconstruction import by_group, reconstruct_layers
from edgeleaf_export.execution.runners import logits
from edgeleaf_export.ir import INPUT, Array, Graph, Layer

RATE, FULL_RATE_STEPS = 0.025, 250
MIN_FAN_IN = 32  # or a depthwise layer's few weights would each take large steps
DAMPING = 0.3  # of the inputs' correlations: directions that the photos hardly excite must not race
STATISTICS_BATCHES = 4


@dataclass(frozen=True)
class _Steps:
    """The units in which a layer's weights move, as a matrix of one column per output channel."""

    whitening: Array  # undoes the correlations between its inputs
    unit: Array  # an output's deviation over an input's
    centre: Array  # the inputs' means
    bias_unit: Array


def _steps(layer: Layer, windows: Array, outputs: Array) -> _Steps:
    centre, read, made = windows.mean(0), windows.std(0), outputs.std(0)
    # An input that is rarely on must not race. A quiet output gets no such floor: its readers may amplify it.
    read = read + 0.1 * np.median(read) + 1e-6
    rows = by_group(layer, (windows - centre) / read).reshape(-1, layer.weight[0].size)  # groups share them
    copies = 1 if layer.mixes else len(made) // layer.groups
    centre, read = (by_group(layer, each[None])[:, 0].T.repeat(copies, axis=1) for each in (centre, read))
    values, vectors = np.linalg.eigh(rows.T @ rows / len(rows))
    whitening = vectors / np.sqrt(np.maximum(values, 0) + DAMPING) @ vectors.T
    movable = layer.weight.reshape(len(made), -1).T != 0
    unit = movable * made / read / np.sqrt(max(len(whitening), MIN_FAN_IN))
    return _Steps(*(each.astype(np.float32) for each in (whitening, unit, centre, made / 8)))


class Trainable(keras.Model):  # type: ignore[misc]
    """The graph's weights, as a change from where they began.

    The change is in units set by each layer's statistics, measured afresh. That conditions training as batch
    norm would, without the cost, and leaves no running statistics to go stale. It is one vector, which makes
    the optimizer quick to trace and to run.
    """

    def __init__(self, graph: Graph, photos: Array, frozen: Container[str] = ()) -> None:
        super().__init__()
        self.source, steps = graph, {}

        def observe(layer: Layer, windows: Array, outputs: Array) -> Layer:
            if layer.name not in frozen:
                steps[layer] = _steps(layer, windows, outputs)
            return layer

        reconstruct_layers(graph, graph, photos, observe)
        self.steps = tuple(steps.items())
        self.change = self.add_weight((sum(each.weight.size + each.bias.size for each in steps),), "zeros")
        self.built = True

    def parameters(self) -> dict[str, tuple[Tensor, Tensor]]:
        ends = np.cumsum([part.size for layer, _ in self.steps for part in (layer.weight, layer.bias)])
        parts, parameters = iter(ops.split(self.change, ends[:-1].tolist())), {}
        for layer, steps in self.steps:
            change = ops.matmul(steps.whitening, ops.reshape(next(parts), steps.unit.shape)) * steps.unit
            bias = next(parts) * steps.bias_unit - ops.sum(change * steps.centre, axis=0) + layer.bias
            kernel = kernel_of(layer)
            parameters[layer.name] = ops.reshape(change, kernel.shape) + kernel, bias
        return parameters

    def call(self, photos: Tensor) -> Tensor:
        parameters, values = self.parameters(), {INPUT: apply(self.source[INPUT], [photos])}
        for layer in self.source.layers[1:]:
            inputs = [values[name] for name in layer.inputs]
            values[layer.name] = apply(layer, inputs, parameters.get(layer.name, ()))
        return values[self.source.output.name][:, 0, 0]

    def result(self) -> Graph:
        changes = {}
        for name, pair in self.parameters().items():
            layer, (kernel, bias) = self.source[name], map(ops.convert_to_numpy, pair)
            changes[name] = replace(
                layer, weight=np.ascontiguousarray(kernel.transpose(3, 0, 1, 2)), bias=bias
            )
        return self.source.replacing(changes)


def recover(graph: Graph, batches: Batches, steps: int, deadline: Deadline) -> Graph:
    """The targets are probabilities. Weights that are zero stay zero."""
    photos, targets = map(np.concatenate, zip(*map(batches, range(STATISTICS_BATCHES)), strict=True))
    model = Trainable(_as_sure_as(targets, graph, photos), photos)
    loss = keras.losses.CategoricalCrossentropy(from_logits=True)
    fit_in_time(model, loss, batches, steps, _rate, deadline, (photos, targets))
    return model.result()


def _rate(steps: float) -> float:
    """A short run has no time to settle from large steps."""
    return RATE * min(steps / FULL_RATE_STEPS, 1) ** 2


def _as_sure_as(targets: Array, graph: Graph, photos: Array) -> Graph:
    """Scale the logits to suit the targets, or the first steps would bend every layer to do it."""
    scales, head = np.geomspace(0.2, 1.25, 9, dtype=np.float32), graph.output
    fits = (targets * log_softmax(scales[:, None, None] * logits(graph, photos), axis=2)).sum((1, 2))
    scale = scales[fits.argmax()]
    return graph.replacing({head.name: replace(head, weight=head.weight * scale, bias=head.bias * scale)})
