"""Ops that XNNPACK has no int8 kernel for: LiteRT's own int8 kernel, a float island, or other int8 ops.

python -m benchmarks.islands
"""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.peers.timing import PROTOCOL
from benchmarks.peers.work import Record, write
from edgeleaf_export.ir import INPUT, Graph, Layer, QuantParams
from edgeleaf_export.passes.gated_activations import split_hardswish
from edgeleaf_export.targets.litert import write_tflite
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.measuring.candidate import noise
from edgeleaf_runtime.measuring.machine import hardware
from edgeleaf_runtime.measuring.timing import time_in_turn

RESULTS = Path("benchmarks/results/islands.json")
SIZE, CHANNELS, GRID = Resize(28, 28), 96, QuantParams(0.1, 0)
OPS = {
    "hard-swish": Layer("op", "hardswish", ("first",)),
    "padded average pool": Layer("op", "avgpool", ("first",), kernel=(3, 3), pads=(1, 1, 1, 1)),
}


def conv(name: str, source: str, inputs: int) -> Layer:
    weight = np.full((CHANNELS, 1, 1, inputs), 0.01, np.float32)
    return Layer(name, "conv", (source,), weight, np.zeros(CHANNELS, np.float32))


def network(middle: list[Layer], int8: bool) -> Graph:
    """Two int8 convolutions, with `middle` between them."""
    layers = [
        Layer(INPUT, "input"),
        conv("first", INPUT, 3),
        *middle,
        conv("last", middle[-1].name, CHANNELS),
    ]
    marked = (
        replace(
            each, quant=GRID, int8=int8 or each not in middle, weight_scale=np.full(len(each.weight), 0.01)
        )
        for each in (*layers, Layer("mean", "mean", ("last",)))
    )
    return Graph(SIZE, tuple(marked))


def main() -> None:
    ways = {}
    for name, layer in OPS.items():
        ways[name, "LiteRT's int8 kernel"] = network([layer], int8=True)
        ways[name, "float island"] = plain = network([layer], int8=False)
        if split := split_hardswish(plain, layer):
            ways[name, "int8 gate and product"] = network(split[:-1], int8=True)  # the last folds away
    runs = [ENGINES["litert"].load([write_tflite(graph)], 1) for graph in ways.values()]
    times = time_in_turn([partial(run, noise((1, SIZE.height, SIZE.width, 3))) for run in runs], PROTOCOL)
    results: Record = {"hardware": hardware(), "shape": f"{SIZE.height}x{SIZE.width}x{CHANNELS}"}
    for way, ms in zip(ways, times, strict=True):
        results[", ".join(way)] = {"p50_microseconds": round(1000 * np.median(ms))}
    write(RESULTS, results)
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
