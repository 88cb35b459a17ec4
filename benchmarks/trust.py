"""How far the mango and beans packages can be trusted.

python -m benchmarks.trust [--mango PACKAGE] [--beans PACKAGE] [--split val]

The photos are those under EDGELEAF_TEST_DATA. The final score reads the test splits and the odd-numbered
foreign photos. While changing the method use --split val, which reads neither, and writes only to --out.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import cycle
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as schema
from sklearn.model_selection import StratifiedKFold, train_test_split

from benchmarks.peers.tables import fill
from edgeleaf.photos import Photo, PhotoSet, find_photos, open_photos, stream
from edgeleaf.training.solving import solve_softmax
from edgeleaf_export import Array
from edgeleaf_export.data.synthetic_outliers import blank_frames
from edgeleaf_export.execution.runners import all_outputs
from edgeleaf_export.files import whole_file
from edgeleaf_export.packaging.scoring import trust_in
from edgeleaf_export.rejection.calibration import calibration_error, fit_temperature
from edgeleaf_export.validation.statistics import softmax
from edgeleaf_runtime import Classifier
from edgeleaf_runtime.engines import ENGINES, import_openvino
from edgeleaf_runtime.manifest import MANIFEST, ONNX, OPENVINO_BIN, OPENVINO_XML, REFERENCE, TFLITE
from edgeleaf_runtime.measuring import machine
from edgeleaf_runtime.measuring.job import Protocol
from edgeleaf_runtime.measuring.timing import time_in_turn
from edgeleaf_runtime.package import Package, sha256
from edgeleaf_runtime.photo import prepare

RESULTS = Path(__file__).parent / "results" / "trust.json"
PAGE = Path("docs/benchmarks.md")
LEAF_SHARES = ("unsure", "sure_accuracy", "called_healthy")
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
FRAME_SHAPES = ((64, 64, 3), (128, 128, 3), (160, 160, 3), (480, 640, 3), (1500, 2000, 3))
Figures = dict[str, Any]


def turned_away(classifier: Classifier, photos: Iterable[Any]) -> Figures:
    flags = [each.unsure for each in classifier.predict_many(photos)]
    return {"photos": len(flags), "unsure": 100 * float(np.mean(flags))}


def without_trust(package: Package, folder: Path) -> Path:
    """The same package with no second output and no thresholds."""
    model = schema.ModelT.InitFromPackedBuf(package.read(TFLITE))
    graph, signature = model.subgraphs[0], model.signatureDefs[0]
    graph.outputs, signature.outputs = graph.outputs[:1], signature.outputs[:1]
    needed, kept = set(graph.outputs), []
    for operator in reversed(graph.operators):
        if needed.intersection(operator.outputs):
            needed.update(operator.inputs)
            kept.append(operator)
    graph.operators = kept[::-1]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    (folder / TFLITE).write_bytes(builder.Output())
    (folder / ONNX).write_bytes(up_to(onnx.load_from_string(package.read(ONNX)), "probabilities"))
    openvino = import_openvino()
    whole = openvino.Core().read_model(package.read(OPENVINO_XML), package.read(OPENVINO_BIN))
    (folder / OPENVINO_XML).parent.mkdir()
    first = openvino.Model(whole.get_results()[:1], whole.get_parameters())
    openvino.save_model(first, folder / OPENVINO_XML, compress_to_fp16=False)
    files = {
        name: sha256((folder / name).read_bytes()) for name in (TFLITE, ONNX, OPENVINO_XML, OPENVINO_BIN)
    }
    (folder / MANIFEST).write_bytes(
        replace(package.manifest, files=files, unsure=None).with_checksum().to_json()
    )
    return folder


def up_to(model: onnx.ModelProto, tensor: str) -> bytes:
    extractor = onnx.utils.Extractor(onnx.shape_inference.infer_shapes(model))
    return extractor.extract_model([each.name for each in model.graph.input], [tensor]).SerializeToString()


def latency(package: Package, photos: Sequence[Photo], seconds: float) -> Figures:
    """Classifier.predict on prepared leaves, so that no decoding dilutes the cost of the checks."""
    leaves = [prepare(photo.read(), package.manifest.input) for photo in photos]

    def call(path: Path, engine: str) -> Callable[[], object]:
        classifier, endless = Classifier(path, engine), cycle(leaves)
        return lambda: classifier.predict(next(endless))

    figures = {}
    with tempfile.TemporaryDirectory() as folder:
        paths = (without_trust(package, Path(folder)), package.path)
        for engine in ENGINES:
            samples = time_in_turn([call(path, engine) for path in paths], Protocol(seconds=seconds))
            plain, checked = map(float, np.median(samples, axis=1))
            figures[engine] = {
                "without_ms": plain,
                "ms": checked,
                "cost_percent": 100 * (checked / plain - 1),
            }
    return figures


def pooled_error(parts: Sequence[tuple[Array, Array]]) -> Figures:
    probabilities, truth = map(np.concatenate, zip(*parts, strict=True))
    right = probabilities.argmax(1) == truth
    error = calibration_error(probabilities.max(1), right)
    return {"photos": len(truth), "accuracy": 100 * float(right.mean()), "calibration_error": error}


def package_out_of_fold(package: Package, photos: Sequence[Photo]) -> Figures:
    """The package itself, on photos that it did not train on. Each fold's temperature comes from the rest."""
    manifest = package.manifest
    run = all_outputs("litert", [package.read(TFLITE)])
    outputs = np.concatenate([run(batch) for batch in stream(photos, manifest.input)])
    logits = manifest.temperature * np.log(np.maximum(outputs[:, : len(manifest.labels)], 1e-38))
    truth = np.array([manifest.labels.index(photo.label) for photo in photos])
    return pooled_error(
        [
            (softmax(logits[held] / fit_temperature(logits[rest], truth[rest])), truth[held])
            for rest, held in FOLDS.split(logits, truth)
        ]
    )


def head_out_of_fold(package: Package, photos: Sequence[Photo]) -> Figures:
    """Every photo, unpruned: each fold gets a new head and temperature on the reference's frozen features."""
    manifest, model = package.manifest, onnx.load_from_string(package.read(REFERENCE + ONNX))
    last_pool = [node for node in model.graph.node if node.op_type == "GlobalAveragePool"][-1]
    run = all_outputs("onnxruntime", [up_to(model, last_pool.output[0])])
    features = np.concatenate([run(batch) for batch in stream(photos, manifest.reference_input)])
    truth, parts = np.array([manifest.labels.index(photo.label) for photo in photos]), []
    for rest, held in FOLDS.split(features, truth):
        train, val = train_test_split(rest, test_size=0.125, stratify=truth[rest], random_state=0)
        head = solve_softmax(features[train], truth[train], features[val], truth[val])
        logits = features @ head.kernel + head.bias
        parts.append((softmax(logits[held] / fit_temperature(logits[val], truth[val])), truth[held]))
    return pooled_error(parts)


def measure(path: Path, own: PhotoSet, other: PhotoSet, data: Path, options: argparse.Namespace) -> Figures:
    final, package = options.split == "test", Package(path)
    leaves, strangers = getattr(own, options.split), getattr(other, options.split)
    notleaf = find_photos(data / "notleaf")
    foreign = {
        "notleaf_even": [each for each in notleaf if int(each.stem) % 2 == 0],
        **({"notleaf_odd": [each for each in notleaf if int(each.stem) % 2]} if final else {}),
        "frames": [frame for shape in FRAME_SHAPES for frame in blank_frames(shape).values()],
        "other_crop": [photo.read() for photo in strangers],
    }
    engines = {}
    for engine in ENGINES:
        classifier = Classifier(path, engine)
        answers = list(classifier.predict_many(photo.read() for photo in leaves))
        engines[engine] = {
            "leaves": asdict(trust_in(answers, [photo.label for photo in leaves])),
            **{name: turned_away(classifier, photos) for name, photos in foreign.items()},
        }
    return {
        "inside": package.manifest.provenance["inside"],
        "temperature": package.manifest.temperature,
        "engines": engines,
        "latency": latency(package, own.val, options.seconds),
    }


def table(results: Figures) -> Iterator[list[str]]:
    yield ["Package", "Foreign unsure %", "Own leaves unsure %", "Rest right %", "Diseased called healthy %"]
    for name in ("mango", "beans"):
        found = results[name]["engines"]["litert"]
        foreign = min(figures["unsure"] for kind, figures in found.items() if kind != "leaves")
        yield [name, *(f"{share:.1f}" for share in (foreign, *map(found["leaves"].get, LEAF_SHARES)))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("mango", "beans"):
        parser.add_argument(
            f"--{name}", type=Path, default=f"build/benchmarks/mdcn-{name}/edgeleaf-default-0/out"
        )
    parser.add_argument("--split", choices=("test", "val"), default="test")
    parser.add_argument("--seconds", type=float, default=5, help="of timing, for each package and engine")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    data, final = Path(os.environ["EDGELEAF_TEST_DATA"]), options.split == "test"
    mango, beans = open_photos(data / "mango"), open_photos(data / "beans")
    results: Figures = {
        "hardware": machine.hardware(),
        "versions": machine.versions(),
        "split": options.split,
    }
    results["mango"] = measure(options.mango, mango, beans, data, options)
    results["beans"] = measure(options.beans, beans, mango, data, options)
    held_out = [*beans.val, *(beans.test if final else ())]
    results["beans"]["out_of_fold"] = {
        "package": package_out_of_fold(Package(options.beans), held_out),
        "head": head_out_of_fold(Package(options.beans), [*beans.train, *held_out]),
    }
    text = json.dumps(json.loads(json.dumps(results), parse_float=lambda x: round(float(x), 4)), indent=1)
    print(text)
    if out := options.out or (RESULTS if final else None):
        with whole_file(out) as draft:
            draft.write_text(text + "\n")
    if out == RESULTS:
        fill(PAGE, "trust", lambda _: table(results))


if __name__ == "__main__":
    main()
