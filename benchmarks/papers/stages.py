"""Train, export and time one row. Each step leaves a record in the row's folder, and is not done again."""

import os
import re
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.papers.at_random import dealt_at_random
from benchmarks.papers.rows import LEAK_FREE, RANDOM, Row
from benchmarks.peers.building import BUDGET_NOT_MET
from benchmarks.peers.timing import PROTOCOL
from benchmarks.peers.work import Record, pixels, read, write
from edgeleaf.evaluation.metrics import scores
from edgeleaf.photos import open_photos, stream
from edgeleaf_export import start_keras
from edgeleaf_runtime.engines import load
from edgeleaf_runtime.measuring import machine
from edgeleaf_runtime.measuring.timing import time_in_turn
from edgeleaf_runtime.package import Package
from edgeleaf_runtime.parallel import usable_cores

ENGINE = "litert"


def train(row: Row, folder: Path) -> None:
    cache = {"EDGELEAF_CACHE": str(folder / "cache")} if row.timed_twice else {}
    for split in row.splits:
        model, record = folder / f"{split}.keras", folder / f"{split}.json"
        if not record.exists():
            if split == LEAK_FREE:
                shutil.rmtree(folder / "cache", ignore_errors=True)
            write(record, _train(row, split, model, cache))
        if "test" not in read(record):
            write(record, read(record) | _score(row, split, model))
    if row.timed_twice and not (folder / "again.json").exists():
        write(folder / "again.json", _train(row, LEAK_FREE, folder / "again.keras", cache))


def _train(row: Row, split: str, out: Path, environment: dict[str, str]) -> Record:
    # A run that was killed before its record may have left a model, which edgeleaf would not replace.
    for stale in out, out.with_suffix(".curves.png"):
        stale.unlink(missing_ok=True)
    command: list[object] = ["benchmarks.papers.at_random", row.name, out]
    if split == LEAK_FREE:
        options = ["--fine-tune"] * row.fine_tune
        command = ["edgeleaf", "train", "--model", row.model, "--data", row.data, "--out", out, *options]
    return _run(command, out.with_suffix(".log"), environment)


def _score(row: Row, split: str, path: Path) -> Record:
    start_keras()
    from edgeleaf.models.source import graph_of
    from edgeleaf.models.trained import Trained
    from edgeleaf_export.execution.runners import pooled
    from edgeleaf_export.validation.statistics import softmax

    photos, trained = open_photos(row.data), Trained.load(path)
    if split == RANDOM:
        photos = dealt_at_random(photos, row.test_share)
    card, graph = trained.card, graph_of(trained.model, trained.card.input)
    logits = np.concatenate(list(map(pooled(graph, [graph.output.name]), stream(photos.test, card.input))))
    truth = np.array([card.labels.index(photo.label) for photo in photos.test])
    found = scores(truth, softmax(logits.astype(np.float64)), card.labels)
    test = {"photos": len(truth), "accuracy": found.accuracy}
    test |= {"precision": found.macro.precision, "recall": found.macro.recall}
    kept = ("train_photos", "val_photos", "val_accuracy", "seconds_per_epoch", "recipe")
    return {"test": test} | {key: card.provenance.get(key) for key in kept}


def export(row: Row, folder: Path) -> None:
    record, package = folder / "export.json", folder / "package"
    if record.exists() or not (folder / f"{LEAK_FREE}.json").exists():
        return
    shutil.rmtree(package, ignore_errors=True)  # it may be of an earlier model
    command = ["edgeleaf", "export", "--int8", "--format", "tflite", "--data", row.data, "--out", package]
    done = _run(
        [*command, "--prune", row.prune, "--model", folder / f"{LEAK_FREE}.keras"], folder / "export.log", {}
    )
    if not done["exit_code"]:
        report = read(package / "report.json")
        done |= {key: report[key] for key in ("inside", "verdict", "mb", "reference_mb")}
        done["test"] = report["engines"][0]["test"]
    write(record, done)


def time_package(row: Row, folder: Path) -> None:
    if (folder / "time.json").exists() or read(folder / "export.json").get("exit_code") != 0:
        return
    package, photo = Package(folder / "package"), open_photos(row.data).val[:1]
    sizes = {False: package.manifest.input, True: package.manifest.reference_input}
    calls = [partial(load(package, ENGINE, 1, full), pixels(photo, size)) for full, size in sizes.items()]
    int8, reference = (round(float(np.median(each)), 4) for each in time_in_turn(calls, PROTOCOL))
    write(folder / "time.json", {"int8_p50_ms": int8, "float_p50_ms": reference})


def _run(command: list[object], log: Path, environment: dict[str, str]) -> Record:
    print(f"running {' '.join(map(str, command))}", file=sys.stderr)
    log.parent.mkdir(parents=True, exist_ok=True)
    start, before = time.perf_counter(), os.times()
    with log.open("wb") as sink:
        arguments = [sys.executable, "-m", *map(str, command)]
        code = subprocess.run(arguments, stdout=sink, stderr=sink, env=os.environ | environment).returncode
    if code not in (0, BUDGET_NOT_MET):
        sys.exit(f"That failed with exit code {code}. See {log}.")
    return {
        "exit_code": code,
        "seconds": round(time.perf_counter() - start, 1),
        "cpu_seconds": round(sum(os.times()[2:4]) - sum(before[2:4]), 1),
        "cores": usable_cores(),
        "hardware": machine.hardware(),
        "versions": machine.versions(),
        # The other photos' features were in the cache.
        "features_computed": sum(map(int, re.findall(r"Computing features: 0 of (\d+)", log.read_text()))),
    }


STAGES = {"train": train, "export": export, "time": time_package}
