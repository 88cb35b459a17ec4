"""Predict a graph's time on LiteRT from a stored table of measured op costs.

The search never reads a clock, so a seed repeats its result on a busy machine.
"""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy.optimize import nnls

from edgeleaf_export.graph import FUNCTIONS, Array, Graph
from edgeleaf_export.probes import FLOAT, probe_graphs
from edgeleaf_runtime.errors import InputError

STORED = Path(__file__).with_name("probe_times.json")
OUTPUT_TILE, INPUT_TILE = 16, 8  # the kernels compute whole tiles of channels
BYTES_PER_CHANNEL, BYTES_PER_LAYER, BYTES_PER_FILE = 18, 320, 4000  # in model.tflite, beside the weights


class Work:
    """What a graph's layers must do, as a function of their widths."""

    def __init__(self, graph: Graph) -> None:
        layers, shapes = graph.layers, graph.shapes
        self.sources = np.array([0] + [list(shapes).index(layer.inputs[0]) for layer in layers[1:]])
        self.widths = np.array([shapes[layer.name][2] for layer in layers])
        self._ops = np.array([layer.op for layer in layers])
        self._taps = np.array([layer.kernel[0] * layer.kernel[1] for layer in layers])
        self._pixels = np.array([shapes[layer.name][0] * shapes[layer.name][1] for layer in layers])
        self._pixels = np.where(np.isin(self._ops, ("mean", "max")), self._pixels[self.sources], self._pixels)

    def _weights(self, inputs: Array, outputs: Array) -> Array:
        per_output = np.where(self._ops == "conv", inputs, self._ops == "depthwise")
        return np.asarray(self._taps * per_output * outputs)

    def terms(self, widths: Array) -> Array:
        """The amount of each kind of work, for widths [..., layers]; a width of 0 is a layer that is gone."""
        outputs = np.ceil(widths / OUTPUT_TILE) * OUTPUT_TILE
        weights = self._weights(np.ceil(widths[..., self.sources] / INPUT_TILE) * INPUT_TILE, outputs)
        conv, depthwise, taps = self._ops == "conv", self._ops == "depthwise", self._taps
        values, pixels = self._pixels * outputs, self._pixels * (widths > 0)
        terms = [
            (conv & (taps == 1)) * weights * pixels,
            (conv & (taps > 1)) * weights * pixels,
            conv * values,
            conv * values * taps,
            conv * weights,
            depthwise * values,
            depthwise * values * taps,
            np.isin(self._ops, ("add", "mul", "mean", "max", "resize", "softmax", *FUNCTIONS)) * values,
            np.isin(self._ops, ("concat", "pad", "upsample")) * values,
            np.isin(self._ops, ("maxpool", "avgpool")) * values * taps,
            (self._ops == "input") * pixels,
            depthwise * pixels,
            (self._ops != "input") * pixels,
            widths > 0,
        ]
        return np.stack([term.sum(-1) for term in terms], -1)

    def multiply_adds(self, widths: Array) -> Array:
        counted = (self._ops == "conv") | (self._taps > 1)
        return np.asarray((self._weights(widths[..., self.sources], widths) * self._pixels * counted).sum(-1))

    def int8_bytes(self, widths: Array) -> Array:
        weights = self._weights(widths[..., self.sources], widths)
        extra = BYTES_PER_CHANNEL * widths * (weights > 0) + BYTES_PER_LAYER * (widths > 0)
        return np.asarray(
            (weights + extra).sum(-1) + 3 * weights[..., -1] + BYTES_PER_FILE
        )  # the last is float


class Costs:
    def __init__(self, probe_times: Mapping[str, float] | None = None) -> None:
        """`probe_times` are milliseconds for each of `probe_models`; by default, the stored ones."""
        times, probes = probe_times or json.loads(STORED.read_text())["ms"], probe_graphs()
        if not all(times.get(name, 0) > 0 for name in probes):
            raise InputError("The result's op costs are from another version. Run edgeleaf bench again.")
        self.int8_rates, self.float_rates = (
            _rates(
                [(graph, times[name]) for name, graph in probes.items() if name.startswith(FLOAT) == wanted]
            )
            for wanted in (False, True)
        )

    def milliseconds(self, graph: Graph, int8: bool = True) -> float:
        work = Work(graph)
        return float(work.terms(work.widths) @ (self.int8_rates if int8 else self.float_rates))


def _rates(timed: list[tuple[Graph, float]]) -> Array:
    """The milliseconds per unit of each kind of work that give the least relative error."""
    shares = np.stack([(work := Work(graph)).terms(work.widths) / time for graph, time in timed])
    largest = shares.max(0)
    return np.asarray(nnls(shares / largest, np.ones(len(shares)))[0] / largest)
