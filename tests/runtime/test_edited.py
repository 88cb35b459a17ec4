"""Every form of a package gives the same answers, or it is refused."""

import json
import shutil

import pytest

import edgeleaf
from edgeleaf_runtime import Classifier, InputError
from tiny import LABELS

EDITS = {
    "unsure": lambda limits: limits | {"between_below": 0.99},
    "labels": lambda labels: labels[::-1],
    "input": lambda size: size | {"filter": "nearest"},
    "reference_input": lambda size: size | {"fit": "crop"},
    "temperature": lambda value: value + 1,
}


@pytest.fixture
def copy(tiny_package, tmp_path):
    return shutil.copytree(tiny_package, tmp_path / "copy")


def rewrite(package, without=(), **edits):
    raw = json.loads((package / "manifest.json").read_text())
    raw |= {key: edit(raw[key]) for key, edit in edits.items()}
    (package / "manifest.json").write_text(json.dumps({k: v for k, v in raw.items() if k not in without}))


@pytest.mark.parametrize("key", EDITS)
@pytest.mark.parametrize("form", ["whole", "no checksum", "no tflite"])
def test_an_edited_manifest_is_refused(copy, key, form):
    rewrite(copy, ["checksum"] * (form == "no checksum"), **{key: EDITS[key]})
    if form == "no tflite":
        (copy / "model.tflite").unlink()
    for package in (copy, shutil.make_archive(copy, "zip", copy.parent, copy.name)):
        with pytest.raises(InputError, match=r"manifest\.json in .* was changed after the export"):
            Classifier(package, "onnxruntime")


def test_no_command_takes_an_edited_package(copy, tmp_path):
    rewrite(copy, ["unsure"])
    with pytest.raises(InputError, match="was changed"):
        edgeleaf.android(copy, project=tmp_path / "app")
    for command in (edgeleaf.bench, edgeleaf.inspect):
        with pytest.raises(InputError, match="was changed"):
            command(copy)


def test_labels_are_checked_with_no_checksum_and_no_tflite(copy):
    (copy / "model.tflite").unlink()
    (copy / "labels.txt").write_text("\n".join(LABELS[::-1]))
    with pytest.raises(InputError, match=r"labels\.txt in .* was changed"):
        Classifier(copy)
    (copy / "labels.txt").unlink()
    rewrite(copy, ["checksum"], labels=EDITS["labels"])
    with pytest.raises(InputError, match="was changed"):
        Classifier(copy)


def test_changes_that_alter_no_answer_are_allowed(copy):
    rewrite(copy, name=str.upper, unsure=lambda limits: dict(sorted(limits.items())))
    rewrite(copy, unsure=lambda limits: limits | {"dark_below": float(limits["dark_below"])})
    (copy / "labels.txt").write_bytes("\r\n".join(LABELS).encode())
    assert Classifier(copy).package.manifest.name == "TINY"
