"""Where the labels and the licence of a user's model come from."""

import make_onnx
import onnx
import pytest

from edgeleaf.models.own.naming import class_names
from edgeleaf.models.own.opening import open_own
from edgeleaf_export.frontends.about import NO_LICENCE, About, whole
from edgeleaf_export.frontends.preprocessing.overrides import PreprocessingOverrides
from edgeleaf_runtime import InputError

NUMBERED, LISTED = ("class 0", "class 1", "class 2"), ("Rust", "Healthy", "Red rot")
FOLDERS, SORTED = ("rust", "red_rot", "Healthy"), ("Healthy", "red_rot", "rust")
TEXT = "0 Rust\n1 Healthy\n2 Red rot\n"


def names(path, given=None, folders=(), **metadata):
    notes = []
    labels = class_names(About(whole(path), metadata), 3, given, folders, notes)
    assert str(path.parent) not in "".join(notes)
    return labels


def test_labels_come_from_the_option_or_else_the_folders(tmp_path):
    model = tmp_path / "model.h5"
    assert names(model) == NUMBERED
    assert names(model, folders=FOLDERS) == SORTED
    assert names(model, ("a", "b", "c"), names=str(list(LISTED))) == ("a", "b", "c")
    with pytest.raises(InputError, match=r"has 3 classes, and the photos have 2.*--labels"):
        names(model, folders=FOLDERS[:2])
    with pytest.raises(InputError, match="lists 2 names, and the model has 3"):
        names(model, ("a", "b"), FOLDERS)


@pytest.mark.parametrize(
    ("model", "file"),
    [
        ("keras_model.h5", "labels.txt"),
        ("model.savedmodel/saved_model.pb", "labels.txt"),
        ("leaves", "leaves/labels.txt"),
        ("leaves/saved_model.pb", "leaves/assets/labels.txt"),
        ("leaves.onnx", "leaves_labels.txt"),
        ("leaves.v2.keras", "leaves.v2.labels.txt"),
    ],
)
def test_a_file_that_is_evidently_the_model_s_names_its_classes(tmp_path, model, file):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text(TEXT)
    assert names(tmp_path / model) == names(tmp_path / model, folders=FOLDERS) == LISTED


def test_any_other_labels_file_must_be_borne_out_by_the_folders(tmp_path):
    model = tmp_path / "model.h5"
    (tmp_path / "labels.txt").write_text(TEXT)
    assert names(model) == names(tmp_path / "saved/saved_model.pb") == NUMBERED
    assert names(model, folders=FOLDERS) == names(model, folders=("red_rot",)) == LISTED
    with pytest.raises(InputError, match="--labels"):  # every crop has this class
        names(model, folders=("healthy",))
    for of_another_model in ("cat\ndog\n", "cat\ndog\nfox\n", ""):
        (tmp_path / "labels.txt").write_text(of_another_model)
        assert names(model) == names(tmp_path / "keras_model.h5") == NUMBERED
        assert names(model, folders=FOLDERS) == SORTED


@pytest.mark.parametrize(
    ("metadata", "labels", "licence"),
    [
        ({"license": "AGPL-3.0", "names": "{0: 'Rust', 1: 'Healthy', 2: 'Red rot'}"}, LISTED, "AGPL-3.0"),
        ({"Licence": "MIT\n", "labels": '["Rust", "Healthy", "Red rot"]'}, LISTED, "MIT"),
        ({"id2label": '{"2": "Red rot", "0": "Rust", "1": "Healthy"}'}, LISTED, NO_LICENCE),
        *(
            ({"names": text, "license": " "}, NUMBERED, NO_LICENCE)
            for text in ("['a', 'b']", "['a', 'A', 'b']", "[1, 2, 3]", "'abc'", "list('abc')", "{", "3")
        ),
    ],
)
def test_an_onnx_file_may_state_its_labels_and_licence(tmp_path, metadata, labels, licence):
    net, scores = make_onnx.small(gain=0.01)
    proto = net.model(scores)
    onnx.helper.set_model_props(proto, metadata)
    onnx.save(proto, tmp_path / "model.onnx")
    _, card = open_own(tmp_path / "model.onnx", None, None, PreprocessingOverrides.parse(scale="0-1"), [])
    assert (card.labels, card.licence) == (labels, licence)
