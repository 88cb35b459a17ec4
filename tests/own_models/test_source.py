"""Users' own files through the whole of edgeleaf export."""

import json
import logging
from dataclasses import replace

import keras
import numpy as np
import onnx
import pytest
from keras import layers
from onnx import TensorProto, helper, numpy_helper
from typer.testing import CliRunner

import edgeleaf
from edgeleaf.cli.main import app
from edgeleaf.evaluation.subjects import model_subject
from edgeleaf.models import source
from edgeleaf.models.source import open_source
from edgeleaf.models.trained import Card, Trained
from edgeleaf.photos import open_photos
from edgeleaf_export.execution.runners import logits
from edgeleaf_export.frontends.preprocessing.overrides import PreprocessingOverrides
from edgeleaf_export.validation import validator as evidence
from edgeleaf_runtime import Classifier, InputError
from edgeleaf_runtime.manifest import Resize
from tiny import LABELS, SIDE, leaf, pixels, write_photos


def as_caffe(photos):
    return photos[..., ::-1] - np.float32([103.939, 116.779, 123.68])


@pytest.fixture(scope="module")
def model():
    """It takes Caffe's values, and says so nowhere."""
    keras.utils.set_random_seed(0)
    body = [layers.Conv2D(16, 3, 2, activation="relu"), layers.GlobalAveragePooling2D()]
    features = np.asarray(keras.Sequential(body)(as_caffe(pixels(60))))
    centre = features.mean(0)
    kernel = np.linalg.solve(
        np.cov(features.T) + 10 * np.eye(16), (features - centre).T @ np.eye(3)[np.arange(60) % 3] / 6
    )
    model = keras.Sequential([keras.Input((SIDE, SIDE, 3)), *body, layers.Dense(3, activation="softmax")])
    model.layers[-1].set_weights([kernel, -centre @ kernel])
    return model


@pytest.fixture(scope="module")
def file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "leaves.keras"
    model.save(path)
    return path


@pytest.fixture(autouse=True)
def _few_views(monkeypatch):
    monkeypatch.setattr(evidence, "FIELD_VIEWS", 12)


def test_a_file_goes_through_with_no_option_and_its_package_answers_as_it_does(
    model, file, tiny_photos, tmp_path
):
    result = edgeleaf.export(file, data=tiny_photos, out=tmp_path / "package")
    assert any(note.startswith("Preprocessing: --scale caffe --channels bgr") for note in result.report.notes)
    photo = pixels(1, seed=5)
    expected = dict(zip(LABELS, np.asarray(model(as_caffe(photo)))[0], strict=True))
    for engine in ("litert", "openvino", "onnxruntime", "reference"):
        assert Classifier(result.path, engine).predict(photo[0]).probabilities == pytest.approx(
            expected, abs=2e-2
        )


def write_open_onnx(path, channels, op="Identity"):
    """As PyTorch writes one with dynamic axes. Its logits are its input's mean colour."""
    planes = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["n", channels, "h", "w"])
    answer = helper.make_tensor_value_info("y", TensorProto.FLOAT, ["n", 3])
    weight = numpy_helper.from_array(np.eye(3, channels, dtype=np.float32)[..., None, None], "w")
    nodes = [
        helper.make_node("Conv", ["x", "w"], ["c"]),
        helper.make_node(op, ["c"], ["a"], "/bend/op"),
        helper.make_node("GlobalAveragePool", ["a"], ["p"]),
        helper.make_node("Flatten", ["p"], ["y"]),
    ]
    graph = helper.make_graph(nodes, "open", [planes], [answer], [weight])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7), path)
    return path


def test_a_grey_model_is_scaled_after_its_colours_are_mixed(tmp_path):
    file = write_open_onnx(tmp_path / "grey.onnx", 1)
    with pytest.raises(InputError, match="--size"):
        open_source(str(file), None, None, PreprocessingOverrides(), [])
    with pytest.raises(InputError, match="--scale"):
        open_source(str(file), None, None, PreprocessingOverrides.parse(size=8), [])
    graph = open_source(
        str(file), None, None, PreprocessingOverrides.parse(size=8, mean=0.5, std=0.25), []
    ).teacher.graph
    assert logits(graph, np.full((1, 8, 8, 3), 255, np.uint8))[0] == pytest.approx([2, 0, 0], abs=1e-3)


def test_an_op_that_tflite_cannot_hold_is_named_and_goes_into_the_other_formats(tmp_path):
    file, options = write_open_onnx(tmp_path / "erf.onnx", 3, "Erf"), {"scale": "0-1", "size": 8}
    with pytest.raises(InputError, match=r"Layer bend uses Erf, which TFLite cannot.*--format openvino,onnx"):
        edgeleaf.export(file, out=tmp_path / "p", **options)
    edgeleaf.export(file, out=tmp_path / "p", formats=["openvino", "onnx"], **options)
    for engine in (None, "onnxruntime", "reference"):
        assert (
            Classifier(tmp_path / "p", engine).predict(np.full((8, 8, 3), (9, 250, 9), np.uint8)).label
            == "class 1"
        )


def test_the_command_s_options_reach_the_package(tmp_path, monkeypatch):
    for name in ("edgeleaf", "edgeleaf_export"):  # the command takes these loggers over
        for attribute in ("handlers", "propagate", "level"):
            monkeypatch.setattr(
                logging.getLogger(name), attribute, getattr(logging.getLogger(name), attribute)
            )
    file = write_open_onnx(tmp_path / "leaves.onnx", 3)
    options = "--scale -1..1 --channels bgr --filter linear --fit crop:0.875 --size 32 --format onnx"
    result = CliRunner().invoke(
        app, ["export", "--model", str(file), "--out", str(tmp_path / "p"), *options.split()]
    )
    assert "--scale -1..1 --channels bgr --filter linear --fit crop:0.875 (stated)" in result.stdout
    manifest = json.loads((tmp_path / "p/manifest.json").read_text())
    wanted = Resize(SIDE, SIDE, "linear", "crop", 0.875)
    assert Resize(**manifest["input"]) == Resize(**manifest["reference_input"]) == wanted
    assert manifest["provenance"]["source"]["preprocessing"]["mean"] == [127.5] * 3
    assert manifest["name"] == "leaves"
    assert Classifier(tmp_path / "p").predict(np.full((40, 60, 3), (250, 9, 9), np.uint8)).label == "class 2"


def test_photos_of_one_class_do_not_prune_the_others_away(file, tmp_path):
    photos = write_photos(tmp_path / "photos", ["rust"])
    (tmp_path / "labels.txt").write_text("\n".join(LABELS))
    options = {"labels": tmp_path / "labels.txt", "scale": "caffe", "formats": ["tflite"], "max_drop": 10}
    result = edgeleaf.export(file, int8=True, data=photos, out=tmp_path / "package", **options)
    assert result.report.inside.endswith("not pruned")
    assert tuple(Classifier(result.path).predict(leaf(label, 77)).label for label in LABELS) == LABELS


def test_a_model_that_carries_its_preprocessing_takes_no_other(model, tmp_path):
    Trained(model, Card("ours", "Tiny", LABELS, Resize(SIDE, SIDE), "", {})).save(tmp_path / "ours.keras")
    with pytest.raises(InputError, match=r"its own preprocessing\. Leave out --scale"):
        open_source(str(tmp_path / "ours.keras"), None, None, PreprocessingOverrides.parse(scale="0-1"), [])
    with pytest.raises(InputError, match="Leave out --mean, --std, --size"):
        edgeleaf.export("mdcn", mean=0.5, std=0.5, size=96, out=tmp_path / "package")


@pytest.fixture(scope="module")
def trained(model):
    """The same network as edgeleaf train would keep it, taking plain RGB."""
    swap = layers.Conv2D(3, 1)
    whole = keras.Sequential([keras.Input((SIDE, SIDE, 3)), swap, model])
    swap.set_weights([np.eye(3)[None, None, ::-1], as_caffe(np.zeros(3))])
    return Trained(whole, Card("ours", "Tiny", LABELS, Resize(SIDE, SIDE), "", {}))


def renamed(photos, label_of, splits=("train", "val")):
    """`label_of` takes a photo's place in its split and its label."""
    return replace(
        photos,
        **{
            split: tuple(
                replace(p, label=label_of(at, p.label)) for at, p in enumerate(getattr(photos, split))
            )
            for split in splits
        },
    )


def swapped(_, label):
    return {"blight": "rust", "rust": "blight"}.get(label, label)


def shuffled(place, _):
    return LABELS[place % 3]


def partly(share):
    return lambda place, label: label if place % 20 < 20 * share else shuffled(place, label)


@pytest.mark.parametrize(
    ("label_of", "splits", "message"),
    [
        (swapped, ("train", "val"), "in this order: rust, healthy, blight"),
        (shuffled, ("train", "val"), "no better than chance"),
        (partly(0.15), ("train", "val"), "no better than chance"),
        (shuffled, ("val",), "validation photos.*no better than chance"),
    ],
)
def test_every_source_must_work_on_the_photos(
    trained, file, tiny_photos, tmp_path, label_of, splits, message
):
    photos = renamed(open_photos(tiny_photos), label_of, splits)
    trained.save(tmp_path / "ours.keras")
    for path in file, tmp_path / "ours.keras":
        with pytest.raises(InputError, match=message):
            open_source(str(path), photos, None, PreprocessingOverrides(), [])
    assert (
        model_subject(str(tmp_path / "ours.keras"), photos, None, PreprocessingOverrides()).labels == LABELS
    )


@pytest.fixture
def built_in(trained, monkeypatch):
    """A tiny model stands in for the built-in one, and for a new head. Gives each head's photos."""
    lessons = []
    monkeypatch.setattr(source.builtin, "builtin_card", lambda: trained.card)
    monkeypatch.setattr(source.builtin, "builtin_model", lambda: trained)
    monkeypatch.setattr(source, "train_head", lambda _, photos: lessons.append(photos) or trained)
    return lessons


def test_the_built_in_model_is_kept_only_for_photos_that_it_knows(built_in, tiny_photos):
    photos = open_photos(tiny_photos)
    open_source("mdcn", photos, None, PreprocessingOverrides(), [])
    with pytest.raises(InputError, match="in this order: rust, healthy, blight"):
        open_source("mdcn", renamed(photos, swapped), None, PreprocessingOverrides(), [])
    one_class = replace(renamed(photos, lambda *_: "rust"), classes=("rust",))
    with pytest.raises(InputError, match="too many of their photos wrong, and a new head needs at least two"):
        open_source("mdcn", one_class, None, PreprocessingOverrides(), [])
    assert model_subject("mdcn", one_class, None, PreprocessingOverrides()).labels == LABELS
    assert not built_in
    open_source("mdcn", poor := renamed(photos, partly(0.5)), None, PreprocessingOverrides(), [])
    assert built_in == [poor]
