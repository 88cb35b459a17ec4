"""Time every package and peer in turn on LiteRT, and gather the results."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.field.page import SETS
from benchmarks.peers.timing import PROTOCOL
from benchmarks.peers.work import Record, read
from edgeleaf.models.own.opening import open_own
from edgeleaf_export import graph_of
from edgeleaf_export.data import DataSet
from edgeleaf_export.execution.runners import has_bf16, written
from edgeleaf_export.frontends import PreprocessingOverrides
from edgeleaf_export.passes.int8_kernels import suit_int8_kernels
from edgeleaf_export.passes.raw_input import read_raw_input
from edgeleaf_export.passes.simplify import simplify, simplify_for_int8
from edgeleaf_export.quantization.quantize import quantize
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.measuring.candidate import noise
from edgeleaf_runtime.measuring.machine import hardware
from edgeleaf_runtime.measuring.timing import time_in_turn
from edgeleaf_runtime.package import Package


def peer_files(source: Path) -> dict[str, bytes]:
    """edgeleaf's own compiler writes them, since the stock converter's int8 is slower or broken."""
    overrides, labels = PreprocessingOverrides.parse(scale="0-1"), tuple(f"class {n}" for n in range(27))
    graph = graph_of(open_own(source, None, labels, overrides, [])[0])
    assert graph
    ready = suit_int8_kernels(read_raw_input(simplify_for_int8(graph)))
    int8 = quantize(ready, DataSet.synthetic().calibration(graph.input, 8))
    return {"float": written(simplify(graph))[1][0], "int8": written(int8)[1][0]}


def exported(folder: Path) -> Record:
    package, report = Package(folder / "package"), read(folder / "package/report.json")
    source, test = package.manifest.provenance["source"], report["engines"][0]["test"]
    return read(folder / "build.json") | {
        **{key: source[key] for key in ("teacher", "teacher_val_accuracy", "steps")},
        "side": package.manifest.input.height,
        "test": test["accuracy"],
        "float_test": test["reference_accuracy"],
        "mb": report["mb"],
    }


def gather(work: Path) -> Record:
    results: Record = {"hardware": hardware(), "bf16": has_bf16()}
    files = {source.stem: peer_files(source) for source in work.glob("*.onnx")}
    runs = []  # the record to put a time in, its key there, the file and its input's side
    for name in SETS:
        folders = sorted(each.parent for each in work.glob(f"{name}/edgeleaf-*/build.json"))
        ours = [exported(folder) for folder in folders]
        peers = [row for file in sorted(work.glob(f"{name}/[A-Z]*.json")) for row in read(file)]
        results[name] = {"edgeleaf": ours, "peers": peers}
        for row, folder in zip(ours, folders, strict=True):
            runs.append((row, "ms", (folder / "package/model.tflite").read_bytes(), row["side"]))
    results["peer_ms"] = {name: {} for name in sorted(files)}
    for name, row in results["peer_ms"].items():
        runs += [(row, precision, file, int(name.split()[1])) for precision, file in files[name].items()]
    calls = [partial(ENGINES["litert"].load([file], 1), noise((1, side, side, 3))) for *_, file, side in runs]
    for (row, key, *_), samples in zip(runs, time_in_turn(calls, PROTOCOL), strict=True):
        row[key] = round(float(np.median(samples)), 3)
    return results
