"""The spellings of the options that describe a user's model, and its name."""

from pathlib import Path

import numpy as np
import pytest

from edgeleaf.models.own.naming import model_name
from edgeleaf.photos import read_labels
from edgeleaf_export.frontends.preprocessing.overrides import PreprocessingOverrides
from edgeleaf_export.frontends.preprocessing.scales import COMMON_FITS, SCALES, Fit, Preprocessing
from edgeleaf_runtime import InputError


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("0-255", ["0..255", "[0, 255]", "0 to 255", "raw"]),
        ("0-1", ["0..1", "[0.0, 1.0]", "1/255", "1./255", "0to1"]),
        ("-1..1", ["-1 to 1", "-1-1", "[-1,1]", "-1,+1", "-1to1", "-1:1", "tf"]),
        ("imagenet", ["ImageNet", "torch"]),
        ("caffe", ["Caffe"]),
    ],
)
def test_a_scale_is_known_by_its_usual_spellings(name, spellings):
    assert {PreprocessingOverrides.parse(scale=each).scale for each in (name, *spellings)} == {SCALES[name]}


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"mean": "0.485,0.456,0.406", "std": "[0.229, 0.224, 0.225]"}, "imagenet"),
        ({"mean": (123.675, 116.28, 103.53), "std": "58.395 57.12 57.375"}, "imagenet"),
        ({"mean": 0.5, "std": "0.5"}, "-1..1"),
        ({"mean": 127.5, "std": 127.5}, "-1..1"),
        ({"std": 255}, "0-1"),
        ({"mean": 0, "std": 1, "scale": "0-1"}, "0-1"),
        ({"mean": "103.939,116.779,123.68"}, "caffe"),
    ],
)
def test_a_mean_and_deviation_may_be_in_either_unit(options, name):
    own, named = (
        Preprocessing(scale, "bgr") for scale in (PreprocessingOverrides.parse(**options).scale, SCALES[name])
    )
    np.testing.assert_allclose(own.arithmetic(), named.arithmetic(), rtol=1e-6)


def test_resizing_options():
    stated = PreprocessingOverrides.parse(
        channels="BGR", filter="OpenCV", fit="centre-crop 224/256", size="160X224"
    )
    assert stated == PreprocessingOverrides((160, 224), None, "bgr", "linear", Fit("crop", 0.875))
    assert (
        PreprocessingOverrides.parse(size=96).size
        == PreprocessingOverrides.parse(size=(96, 96)).size
        == (96, 96)
    )


@pytest.mark.parametrize("fit", COMMON_FITS)
@pytest.mark.parametrize(
    "scale", [*SCALES.values(), PreprocessingOverrides.parse(mean=0.25, std="0.5,0.25,1").scale]
)
def test_what_is_printed_can_be_typed(scale, fit):
    words = Preprocessing(scale, "bgr", "nearest", fit).options().split()
    typed = {option[2:]: value for option, value in zip(words[::2], words[1::2], strict=True)}
    assert PreprocessingOverrides.parse(**typed) == PreprocessingOverrides(None, scale, "bgr", "nearest", fit)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"scale": "0-100"}, "no --scale"),
        ({"scale": "0.1"}, "no --scale"),
        ({"mean": "1,2"}, "one number or three"),
        ({"mean": "nan"}, "one number or three"),
        ({"std": 0}, "above 0"),
        ({"std": "wide"}, "one number or three"),
        ({"mean": 0, "std": 1}, "fit two scales"),
        ({"mean": 0.5, "scale": "caffe"}, "its own mean"),
        ({"channels": "hsv"}, "rgb, bgr"),
        ({"filter": "sharp"}, "no --filter"),
        ({"fit": "crop:1.5"}, "crop:SHARE"),
        ({"fit": "crop:1/0"}, "crop:SHARE"),
        ({"size": "224x224x3"}, "--size"),
        ({"size": 100_000}, "4096"),
    ],
)
def test_mistakes_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        PreprocessingOverrides.parse(**options)


def test_a_model_is_named_after_its_file_or_folder(tmp_path, monkeypatch):
    for folder in ("beans_v1.2", "leaves.savedmodel", "served/3"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    paths = ("a.b.onnx", "beans_v1.2/", "beans_v1.2/saved_model.pb", "leaves.savedmodel", "served/3")
    names = [model_name(tmp_path / path) for path in paths]
    assert names == ["a.b", "beans_v1.2", "beans_v1.2", "leaves", "served-3"]
    monkeypatch.chdir(tmp_path / "served/3")  # the working folder's name is private
    assert model_name(Path()) == "model-3"
    monkeypatch.chdir(tmp_path / "beans_v1.2")
    assert model_name(Path()) == "model"


@pytest.mark.parametrize(
    "text",
    [
        '{"hidden_act": "relu6", "id2label": {"1": "scab", "0": "classes"}}',
        '{"class_names": ["classes", "scab"], "size": 224}',
        '{"scab": 1, "classes": 0}',
    ],
)
def test_labels_are_found_among_a_model_s_settings(tmp_path, text):
    (tmp_path / "config.json").write_text(text)
    assert read_labels(tmp_path / "config.json") == ("classes", "scab")
