import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace

import keras
import numpy as np
import pytest
from typer.testing import CliRunner

import edgeleaf
from edgeleaf.cli.main import app
from edgeleaf.models.export_inputs import compiler_inputs
from edgeleaf.models.names import NAMES
from edgeleaf.models.source import open_source
from edgeleaf.models.trained import Trained
from edgeleaf.photos import open_photos
from edgeleaf.training.crops import find_crops
from edgeleaf.training.solving import solve_softmax
from edgeleaf_export.frontends.preprocessing.overrides import PreprocessingOverrides
from edgeleaf_runtime import InputError
from tiny import LABELS, pixels


def test_plain_keras_loads_the_file_and_it_knows_the_classes(trained):
    answers = keras.saving.load_model(trained)(pixels(9, seed=4).astype("float32"))
    assert np.argmax(answers, 1).tolist() == [0, 1, 2] * 3
    card = Trained.load(trained).card
    assert (card.labels, card.input.height) == (LABELS, 32)


def test_features_are_computed_once(trained, tiny_photos, tmp_path, monkeypatch):
    monkeypatch.setattr(keras.Model, "predict_on_batch", None)
    assert edgeleaf.train("mdcn", tiny_photos, tmp_path / "again.keras").val_accuracy == 100


def test_two_classes_get_two_outputs():
    features = np.random.default_rng(0).normal(size=(80, 5)) + 3
    truth = (features[:, 0] > 3).astype(int)
    solved = solve_softmax(features, truth, features, truth)
    assert ((features @ solved.kernel + solved.bias).argmax(1) == truth).mean() > 0.95


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("mdcm", {}, "no model named"),
        ("mdcn", {"out": "m.h5"}, "ends in .keras"),
        ("mdcn", {"out": f"{__file__}/m.keras"}, "Cannot write in"),
        ("mdcn", {"epoch": 3}, "no option epoch"),
        ("mdcn", {"epochs": 0}, "--epochs cannot be 0"),
        ("mdcn", {"batch": 2.5}, "whole number"),
        ("mdcn", {"learning_rate": float("nan")}, "--learning-rate cannot"),
        ("mdcn", {"optimizer": "adma"}, "Choose one of adam"),
        ("mdcn", {"recipe": "slow"}, "quick, paper"),
        ("mdcn", {"blocks": 0}, "from 1, or all"),
        ("mdcn", {"activation": "relu"}, "option of densenet201plus"),
        ("densenet201plus", {"only": "block"}, "attention, transition"),
        ("plantcity-cnn", {"widths": [8, "x"]}, "--widths cannot be 'x'"),
        ("plantcity-cnn", {"blocks": 1}, "no backbone"),
        ("plantcity-cnn", {"widths": [512], "flatten": True}, "the limit is"),
        ("a-dadensenet", {"fine_tune": True}, "Leave out --fine-tune"),
        ("mdcn", {"per_crop": True}, "splits above its crops"),
        ("mdcn", {"per_crop": True, "out": "m.keras"}, "must name a folder"),
    ],
)
def test_mistakes_are_named(model, options, cause, tiny_photos, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        edgeleaf.train(model, tiny_photos, **options)
    assert not list(tmp_path.iterdir())


def test_each_crop_gets_a_model_and_one_class_is_skipped(tiny_photos, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_photos, "crops/bean")
    shutil.copytree(tiny_photos / "train", "crops/fig", ignore=shutil.ignore_patterns("rust"))
    shutil.copytree(tiny_photos, "crops/plum", ignore=shutil.ignore_patterns("rust", "blight"))
    monkeypatch.setattr(app, "registered_callback", None)  # it would take over this process's logging
    done = CliRunner().invoke(app, ["train", "--model", "mdcn", "--data", "crops", "--per-crop"])
    assert "Skipped, with only one class: plum" in done.stdout
    written = sorted(path.name for path in (tmp_path / "mdcn").iterdir())
    assert written == ["bean.curves.png", "bean.keras", "fig.curves.png", "fig.keras"]
    assert Trained.load(tmp_path / "mdcn/fig.keras").card.labels == LABELS[:2]


def test_splits_above_crops_are_known_however_they_are_spelled(tiny_photos, tmp_path):
    shutil.copytree(tiny_photos / "test", tmp_path / "Train_set/bean")
    with pytest.raises(InputError, match="splits above its crops"):
        find_crops(tmp_path)


def test_a_run_that_fails_at_its_last_file_repeats_no_step(tiny_photos, tmp_path, monkeypatch):
    def save(trained, path):
        if path.stem == "fig":
            raise OSError("the disk is full")
        first[:] = trained.model.get_weights()
        real(trained, path)

    def train():
        return edgeleaf.train("mdcn", tmp_path / "crops", tmp_path / "out", per_crop=True, epochs=1)

    monkeypatch.setenv("EDGELEAF_CACHE", str(tmp_path / "cache"))
    for crop in "bean", "fig":
        shutil.copytree(tiny_photos / "test", tmp_path / "crops" / crop)
    real, first = Trained.save, []
    monkeypatch.setattr(Trained, "save", save)
    with pytest.raises(OSError, match="full"):
        train()
    assert not list((tmp_path / "out").iterdir())
    monkeypatch.setattr(Trained, "save", real)
    monkeypatch.setattr(keras.Model, "train_on_batch", None)
    assert list(train().models) == ["bean", "fig"]
    np.testing.assert_equal(Trained.load(tmp_path / "out/bean.keras").model.get_weights(), first)
    assert not list((tmp_path / "cache/training").iterdir())


def test_models_are_listed_without_tensorflow():
    command = [sys.executable, "-X", "importtime", "-m", "edgeleaf", "models", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert tuple(each["name"] for each in json.loads(done.stdout)) == tuple(edgeleaf.models()) == NAMES
    assert not {"tensorflow", "keras"} & set(done.stderr.split())


def copy_with(source, path, name, edit):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
        for member in old.namelist():
            new.writestr(
                member, json.dumps(edit(json.loads(old.read(member)))) if member == name else old.read(member)
            )
    return path


def test_a_cut_or_newer_file_is_explained(trained, tmp_path):
    (tmp_path / "cut.keras").write_bytes(trained.read_bytes()[:5000])
    with pytest.raises(InputError, match="Cannot load"):
        Trained.load(tmp_path / "cut.keras")
    newer = copy_with(
        trained, tmp_path / "new.keras", "edgeleaf.json", lambda card: card | {"format_version": 99}
    )
    with pytest.raises(InputError, match="newer edgeleaf"):
        Trained.load(newer)


def last_layer(**changes):
    def edit(config):
        layer = config["config"]["layers"][-1]
        layer.update(changes, config=layer["config"] | changes.get("config", {}))
        return config

    return edit


@pytest.mark.parametrize(
    ("member", "edit", "cause"),
    [
        ("edgeleaf.json", lambda card: card | {"labels": "abc"}, "is damaged"),
        ("edgeleaf.json", lambda card: card | {"labels": ["a", "a", "b"]}, "is damaged"),
        ("edgeleaf.json", lambda card: card | {"labels": ["a", "b"]}, "does not fit"),
        ("edgeleaf.json", lambda card: [], "Cannot load"),
        ("config.json", lambda config: 7, "Cannot load"),
        ("config.json", last_layer(module="keras_hub.layers"), "custom class"),
        ("config.json", last_layer(class_name="StringLookup"), "class StringLookup"),
        ("config.json", last_layer(config={"units": 10**6}), "more weights than it holds"),
    ],
)
def test_an_altered_file_is_refused(member, edit, cause, trained, tmp_path):
    with pytest.raises(InputError, match=cause):
        Trained.load(copy_with(trained, tmp_path / "altered.keras", member, edit))


def test_code_in_a_model_file_never_runs(trained, tmp_path):
    marker = str(tmp_path / "ran")
    layer = keras.layers.Lambda(lambda x, marker=marker: open(marker, "w").close() or x)  # noqa: PTH123
    model = keras.Sequential([keras.Input((32, 32, 3)), layer])
    Trained(model, Trained.load(trained).card).save(tmp_path / "code.keras")
    (tmp_path / "ran").unlink()
    with pytest.raises(InputError, match="Lambda"):
        Trained.load(tmp_path / "code.keras")
    assert not (tmp_path / "ran").exists()


def test_no_network_gets_one_message(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    command = [sys.executable, "-m", "edgeleaf", "export", "--model", "mdcn", "--int8"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("Error: Cannot download the pretrained weights")
    assert len(done.stderr.splitlines()) == 2  # after the line that announces the download


def test_photos_that_the_model_learnt_from_are_left_out_of_another_split(trained, tiny_photos):
    photos = open_photos(tiny_photos)
    opened = open_source(str(trained), photos, None, PreprocessingOverrides(), notes := [])
    source, data = compiler_inputs(opened, "leaves", "", photos, None, notes)
    assert not source.notes and len(data.test) == len(photos.test)
    mixed = replace(photos, train=photos.train[1::2], test=photos.test + photos.train[::2])
    source, data = compiler_inputs(opened, "leaves", "", mixed, None, [])
    assert [sample.stamp for sample in data.test] == [photo.stamp for photo in photos.test]
    assert str(len(photos.train[::2])) in source.notes[0]
