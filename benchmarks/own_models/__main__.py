"""Export PyTorch models, and time them beside TensorFlow's converter. What is already done is kept."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.own_models.stock import stock_files
from benchmarks.peers.tables import fill
from benchmarks.peers.timing import PROTOCOL
from benchmarks.peers.work import CALIBRATION_PHOTOS, Record, evenly, pixels, read, write
from edgeleaf.photos import PhotoSet, open_photos
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.manifest import ONNX, REFERENCE
from edgeleaf_runtime.measuring.machine import hardware
from edgeleaf_runtime.measuring.timing import time_in_turn
from edgeleaf_runtime.package import Package

MODELS = {
    "ResNet-18": "resnet18.a1_in1k",
    "MobileNetV3-Small": "mobilenetv3_small_100.lamb_in1k",
    "EfficientNet-B0": "efficientnet_b0.ra_in1k",
}
EXPORTS = {"edgeleaf --prune off": "off", "edgeleaf": "auto"}
WORK, RESULTS = Path("build/own_models"), Path("benchmarks/results/own_models.json")
PAGE = Path("docs/benchmarks.md")
FLOAT = "float reference"


def build(weights: str, data: Path, torch_python: str) -> None:
    source = WORK / f"{weights.split('.')[0]}.onnx"
    if not source.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        script = Path(__file__).with_name("train_in_pytorch.py")
        subprocess.run([torch_python, script, weights, data, source], check=True)
    for prune in EXPORTS.values():
        if not (out := WORK / weights / prune).exists():
            options = ["--model", source, "--data", data, "--prune", prune, "--out", out]
            subprocess.run([sys.executable, "-m", "edgeleaf", "export", "--int8", *options], check=True)
    if not (WORK / weights / "int8.tflite").exists():
        package = Package(WORK / weights / "off")
        photos = pixels(evenly(open_photos(data).train, CALIBRATION_PHOTOS), package.manifest.reference_input)
        for name, content in stock_files(package.read(REFERENCE + ONNX), photos).items():
            (WORK / weights / f"{name}.tflite").write_bytes(content)


def measure(weights: str, photos: PhotoSet) -> list[Record]:
    packages = {title: Package(WORK / weights / prune) for title, prune in EXPORTS.items()}
    whole = packages["edgeleaf --prune off"]
    size, runs = whole.manifest.reference_input, {}
    for engine, spec in ENGINES.items():
        runs[engine, FLOAT] = list(map(whole.read, spec.reference_files)), size
        for name in ("float", "int8") if engine == "litert" else ():
            files = [(WORK / weights / f"{name}.tflite").read_bytes()]
            runs[engine, f"TensorFlow converter {name}"] = files, size
        for title, package in packages.items():
            runs[engine, title] = list(map(package.read, spec.files)), package.manifest.input
    truth = [whole.manifest.labels.index(photo.label) for photo in photos.test]
    rows, calls = [], []
    for (engine, title), (files, size) in runs.items():
        run, batches = ENGINES[engine].load(files, 1), pixels(photos.test, size)[:, None]
        right = int(np.equal([run(batch).argmax() for batch in batches], truth).sum())
        rows.append({"engine": engine, "title": title, "right": right, "bytes": sum(map(len, files))})
        rows[-1] |= {"photos": len(truth), "input_px": size.height}
        calls.append(partial(run, batches[0]))
    times = time_in_turn(calls, PROTOCOL)
    return [row | {"p50_ms": round(float(np.median(ms)), 4)} for row, ms in zip(rows, times, strict=True)]


def table(results: Record) -> Iterator[list[str]]:
    shown = {FLOAT: "Float", "edgeleaf --prune off": "`--prune off`", "edgeleaf": "Default"}
    yield ["Source", *(title for each in shown.values() for title in (each, "ms"))]
    for name in filter(results.get, MODELS):
        rows = [row for row in results[name] if row["engine"] == "litert" and row["title"] in shown]
        yield [
            name,
            *(cell for row in rows for cell in ("{right}/{photos}".format(**row), f"{row['p50_ms']:.2f}")),
        ]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.own_models", description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS), help=" or ".join(MODELS))
    parser.add_argument(
        "--torch-python", default="python3", help="one with torch, torchvision, timm and onnx"
    )
    parser.add_argument("--build-only", action="store_true")
    asked, data = parser.parse_args(), Path(os.environ["EDGELEAF_TEST_DATA"], "beans")
    for name in asked.models:
        build(MODELS[name], data, asked.torch_python)
    if not asked.build_only:
        results = read(RESULTS) | {"hardware": hardware()}
        results |= {name: measure(MODELS[name], open_photos(data)) for name in asked.models}
        print(json.dumps(results, indent=1))
        write(RESULTS, results)
        fill(PAGE, "own", lambda _: table(results))


if __name__ == "__main__":
    main()
