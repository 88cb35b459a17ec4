"""Predict a graph's time on LiteRT from a stored table of measured op costs.

A prediction, unlike a timing, is the same on a busy machine.
"""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy.optimize import nnls

from edgeleaf_export.ir import Array, Graph
from edgeleaf_export.targets.probes import FLOAT, probe_graphs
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
        self._classes = np.array([layer.facts.cost for layer in layers])
        self._taps = np.array([layer.kernel[0] * layer.kernel[1] for layer in layers])
        pixels = np.array([shapes[layer.name][0] * shapes[layer.name][1] for layer in layers])
        reduces = [layer.facts.pixels == "all" and layer.facts.cost == "value" for layer in layers]
        self._pixels = np.where(reduces, pixels[self.sources], pixels)
        self._mixes = np.array([layer.mixes for layer in layers])
        self._counted = np.array([layer.weighted and not layer.is_affine for layer in layers])
        # Groups go whole, so their sizes do not change with the widths.
        self._group_inputs = np.array([layer.weight.shape[-1] for layer in layers])
        self._group_size = np.array([layer.group_size or OUTPUT_TILE for layer in layers])

    def _inputs(self, widths: Array) -> Array:
        """How many channels each output channel reads."""
        return np.where(self._mixes, widths[..., self.sources], self._group_inputs)

    def terms(self, widths: Array) -> Array:
        """The amount of each kind of work, for widths [..., layers]; a width of 0 is a layer that is gone."""
        classes, taps = self._classes, self._taps
        conv, depthwise = classes == "conv", classes == "depthwise"
        outputs = np.ceil(widths / self._group_size) * np.ceil(self._group_size / OUTPUT_TILE) * OUTPUT_TILE
        weights = conv * taps * np.ceil(self._inputs(widths) / INPUT_TILE) * INPUT_TILE * outputs
        values, pixels = self._pixels * outputs, self._pixels * (widths > 0)
        terms = [
            (taps == 1) * weights * pixels,
            (taps > 1) * weights * pixels,
            conv * values,
            conv * values * taps,
            weights,
            depthwise * values,
            depthwise * values * taps,
            (classes == "value") * values,
            (classes == "copy") * values,
            (classes == "pool") * values * taps,
            (classes == "input") * pixels,
            depthwise * pixels,
            (classes != "input") * pixels,
            widths > 0,
        ]
        return np.stack([term.sum(-1) for term in terms], -1)

    def multiply_adds(self, widths: Array) -> Array:
        return np.asarray((self._taps * self._inputs(widths) * widths * self._pixels * self._counted).sum(-1))

    def int8_bytes(self, widths: Array) -> Array:
        weights = self._taps * self._inputs(widths) * widths
        extra = BYTES_PER_CHANNEL * widths * (weights > 0) + BYTES_PER_LAYER * (widths > 0)
        head = 3 * weights[..., -1]  # it stays in float
        return np.asarray((weights + extra).sum(-1) + head + BYTES_PER_FILE)


class Costs:
    def __init__(self, probe_times: Mapping[str, float] | None = None) -> None:
        """`probe_times` are milliseconds for each of `probe_models`; by default, the stored ones."""
        self.of_target = bool(probe_times)
        times, probes = probe_times or json.loads(STORED.read_text())["ms"], probe_graphs()
        if not all(times.get(name, 0) > 0 for name in probes):
            raise InputError("The result's op costs are from another version. Run edgeleaf bench again.")
        self.int8_rates, self.float_rates = (
            _rates(
                [(graph, times[name]) for name, graph in probes.items() if name.startswith(FLOAT) == targets]
            )
            for targets in (False, True)
        )

    def __repr__(self) -> str:
        return f"Costs({self.int8_rates.tolist()}, {self.float_rates.tolist()})"

    def milliseconds(self, graph: Graph, int8: bool = True) -> float:
        work = Work(graph)
        return float(work.terms(work.widths) @ (self.int8_rates if int8 else self.float_rates))


def _rates(timed: list[tuple[Graph, float]]) -> Array:
    """The milliseconds per unit of each kind of work that give the least relative error."""
    shares = np.stack([(work := Work(graph)).terms(work.widths) / time for graph, time in timed])
    largest = shares.max(0)
    return np.asarray(nnls(shares / largest, np.ones(len(shares)))[0] / largest)
