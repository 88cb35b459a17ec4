"""Stage 4: time every built row of a case in turn, on one thread."""

import sys
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np

from benchmarks.peers.cases import AVX2, Case
from benchmarks.peers.isa import held_to_avx2
from benchmarks.peers.work import Record, Work, pixels, read, write
from edgeleaf_runtime.measuring import machine
from edgeleaf_runtime.measuring.job import SETTLE_SECONDS, Protocol
from edgeleaf_runtime.measuring.timing import time_in_turn

PROTOCOL = Protocol(threads=1, settle_seconds=SETTLE_SECONDS)
TOOLS = ("edgeleaf", "keras", "nncf", "tensorflow", "tensorflow-model-optimization", "tf-keras", "tf2onnx")


def timing_file(root: Path, case: Case) -> Path:
    return root / case.name / "timing.json"


def builds(root: Path, case: Case) -> Record:
    """What a timing is of. Once a row is added or rebuilt, the whole case must be timed again."""
    every = [Work(root, case, row) for row in case.rows if row.engines]
    return {work.row.name: read(work.folder / "build.json") for work in every if work.usable}


def time_case(root: Path, case: Case) -> None:
    built, path = builds(root, case), timing_file(root, case)
    if not built or read(path).get("builds") == built:
        return
    print(f"timing {case.name}", file=sys.stderr)
    setting = {
        "hardware": machine.hardware(),
        "system": machine.system(),
        "versions": machine.versions() | {tool: version(tool) for tool in TOOLS},
        "protocol": {
            name: asdict(PROTOCOL)[name]
            for name in ("threads", "warmup_runs", "settle_seconds", "turn_runs", "runs")
        },
    }
    runs = [(Work(root, case, case.row(name)), engine) for name in built for engine in case.row(name).engines]
    latency = _time([run for run in runs if run[1] != AVX2])
    if limited := [run for run in runs if run[1] == AVX2]:
        latency |= held_to_avx2(partial(_time, limited))
    write(path, {"builds": built, "setting": setting, "latency": latency})


def _time(runs: list[tuple[Work, str]]) -> Record:
    calls = [partial(work.load(engine), pixels(work.photos.val[:1], work.input)) for work, engine in runs]
    return {
        f"{work.row.name}/{engine}": {
            f"p{rank}_ms": round(np.percentile(samples, rank), 4) for rank in (50, 90)
        }
        for (work, engine), samples in zip(runs, time_in_turn(calls, PROTOCOL), strict=True)
    }
