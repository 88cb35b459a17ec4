import json
import subprocess
import sys
import zipfile

import keras
import numpy as np
import pytest

import edgeleaf
from edgeleaf.models.trained import Trained
from edgeleaf.training.head import fit_softmax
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
    kernel, bias = fit_softmax(features, truth, features, truth)
    assert ((features @ kernel + bias).argmax(1) == truth).mean() > 0.95


@pytest.mark.parametrize(
    ("model", "out", "cause"), [("mdcm", "m.keras", "no model named"), ("mdcn", "m.h5", "ends in .keras")]
)
def test_mistakes_are_named(model, out, cause, tiny_photos, tmp_path):
    with pytest.raises(InputError, match=cause):
        edgeleaf.train(model, tiny_photos, tmp_path / out)
    assert not list(tmp_path.iterdir())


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
