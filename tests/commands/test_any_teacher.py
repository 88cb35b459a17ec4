"""A model with self-attention, which does not compile, through every command."""

import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import edgeleaf
from edgeleaf_export.validation.gate import FAILED
from edgeleaf_runtime import Classifier, InputError
from tiny import LABELS, leaf, pixels

sys.path.append(str(Path(__file__).parents[1] / "own_models"))
import make_onnx


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    """It takes values from -1 to 1, and says so nowhere."""
    net = make_onnx.Net(17)
    features = make_onnx.attention(net, "input")
    seen = make_onnx.run(net.model(features), pixels(240) / np.float32(127.5) - 1)
    centre, truth = seen.mean(0), np.eye(3)[np.arange(240) % 3]
    kernel = np.linalg.solve(np.cov(seen.T) + 0.01 * np.eye(16), (seen - centre).T @ truth / 30)
    path = tmp_path_factory.mktemp("model") / "attention.onnx"
    onnx.save(net.model(net("Gemm", features, kernel, -centre @ kernel)), path)
    return path


@pytest.fixture(scope="module")
def exported(small_catalogue, file, tiny_photos, tmp_path_factory):
    out = tmp_path_factory.mktemp("export") / "package"
    options = {"effort": "quick", "max_drop": 10}
    return edgeleaf.export(file, int8=True, data=tiny_photos, out=out, **options)


def test_it_is_scored_with_the_preprocessing_that_is_found(file, tiny_photos, tmp_path):
    result = edgeleaf.evaluate(file, data=tiny_photos, out=tmp_path / "scores")
    assert result.models[0].scores.accuracy == 100
    assert any("--scale -1..1 --channels rgb" in note for note in result.notes)


def test_with_no_photos_to_teach_on_its_export_stops(file, tmp_path):
    with pytest.raises(InputError, match=r"Layer features\.\d uses LayerNormalization, .* add --data PHOTOS"):
        edgeleaf.export(file, out=tmp_path / "package")
    assert not list(tmp_path.iterdir())


def test_it_teaches_a_student_and_is_its_package_s_reference(exported):
    assert exported.report.verdict != FAILED
    assert exported.report.inside.startswith(
        "A Small mobilenetv4small student, distilled from the ONNX model"
    )
    ops = {node.op_type for node in onnx.load(exported.path / "reference/model.onnx").graph.node}
    assert "LayerNormalization" in ops
    for engine in "litert", "openvino", "onnxruntime", "reference":
        classifier = Classifier(exported.path, engine)
        assert tuple(classifier.predict(leaf(label, 77)).label for label in LABELS) == LABELS


def test_its_package_is_benched_and_inspected(exported, tiny_photos):
    (device,) = edgeleaf.bench(exported.path, data=tiny_photos, runs=1, seconds=0).devices
    assert {row.engine for row in device.rows if row.role == "reference"} == {"openvino", "onnxruntime"}
    assert not any(row.error for row in device.rows)
    assert not edgeleaf.inspect(exported.path).damaged


def test_lime_explains_it_and_its_package(file, exported, tiny_photos, tmp_path):
    photo = tiny_photos / "test/rust/0.png"
    for sides, model, options in (1, file, {"scale": "-1..1"}), (2, exported.path, {}):
        done = edgeleaf.explain(model, photo, samples=100, out=tmp_path / f"{sides}.png", **options)
        assert (done.method, len(done.sides)) == ("lime", sides)
        assert any("Grad-CAM++" in note for note in done.notes)
        with pytest.raises(InputError, match="--method lime"):
            edgeleaf.explain(model, photo, method="gradcam++", out=tmp_path / "other.png", **options)
