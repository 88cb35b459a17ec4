"""Remake the search's stored table of op costs, on a quiet machine: python -m benchmarks.op_costs"""

import json
from functools import partial
from importlib.metadata import version

import numpy as np

from edgeleaf_export.ir import INPUT
from edgeleaf_export.targets.costs import STORED
from edgeleaf_export.targets.probes import probe_graphs, probe_models
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.measuring.candidate import noise
from edgeleaf_runtime.measuring.job import Protocol
from edgeleaf_runtime.measuring.machine import hardware
from edgeleaf_runtime.measuring.timing import time_in_turn


def main() -> None:
    graphs, models = probe_graphs(), probe_models()
    calls = [
        partial(ENGINES["litert"].load([models[k]], 1), noise((1, *graphs[k].shapes[INPUT]))) for k in models
    ]
    samples = time_in_turn(calls, Protocol(runs=100))
    times = {name: round(float(np.median(each)), 5) for name, each in zip(models, samples, strict=True)}
    table = {"processor": hardware(), "ai-edge-litert": version("ai-edge-litert"), "ms": times}
    STORED.write_text(json.dumps(table, indent=1) + "\n")


if __name__ == "__main__":
    main()
