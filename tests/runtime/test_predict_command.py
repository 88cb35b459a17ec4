import json
import shutil
import subprocess
import sys
from unittest import mock

import pytest
from PIL import Image

import edgeleaf
from edgeleaf_runtime import Classifier, InputError
from edgeleaf_runtime.parallel import usable_cores
from tiny import leaf


def predict(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "edgeleaf", "predict", *arguments], capture_output=True, text=True
    )


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "photos"
    (folder / "deeper").mkdir(parents=True)
    Image.new("RGB", (50, 40), "green").save(folder / "[bold]a.png")
    Image.new("RGB", (50, 40), "brown").save(folder / "deeper/b.JPG")
    return folder


def test_a_folder_gives_a_table_and_no_noise(tiny_package, photos):
    done = predict(tiny_package, photos)
    assert (done.returncode, done.stderr) == (0, "")
    (line,) = [line for line in done.stdout.splitlines() if "[bold]a.png" in line]
    assert Classifier(tiny_package).predict(photos / "[bold]a.png").label in line


def test_a_file_that_is_skipped_is_named(tiny_package, photos):
    (photos / "notes.txt").touch()
    shutil.copy(photos / "deeper/b.JPG", photos / "no-extension")
    done = predict(tiny_package, photos, "--json")
    assert (len(json.loads(done.stdout)), "notes.txt" in done.stderr) == (3, True)


def test_the_function_takes_one_path_or_several(tiny_package, photos):
    paths = [photos / "[bold]a.png", photos / "deeper/b.JPG"]
    answers = edgeleaf.predict(tiny_package, str(photos), engine="reference")
    assert list(answers) == paths
    assert answers == edgeleaf.predict(tiny_package, paths, engine="reference")


def test_a_photo_named_twice_counts_once_and_threads_stop_at_the_cores(tiny_package, photos, monkeypatch):
    classifier = mock.Mock()
    monkeypatch.setattr("edgeleaf.commands.predict.Classifier", classifier)
    edgeleaf.predict(tiny_package, [photos, photos / "deeper"], threads=10**5, together=True)
    classifier.assert_called_once_with(tiny_package, None, usable_cores())
    classifier().predict_together.assert_called_once_with([photos / "[bold]a.png", photos / "deeper/b.JPG"])


def test_together_gives_one_answer_in_which_a_diseased_leaf_counts(tiny_package, tmp_path):
    for number, label in enumerate(["healthy"] * 3 + ["rust"]):
        leaf(label, 2000 + number).save(tmp_path / f"{number}.png")
    Image.new("RGB", (50, 40)).save(tmp_path / "black.png")
    assert "unsure: too dark" in predict(tiny_package, tmp_path / "black.png", "--together").stdout
    plant = json.loads(predict(tiny_package, tmp_path, "--together", "--json").stdout)
    assert (plant["label"], plant["unsure"], plant["reason"]) == ("rust", False, None)
    assert (plant["also"], plant["left_out"]) == ([], {"too dark": 1})
    assert vars(edgeleaf.predict(tiny_package, tmp_path, together=True)) == plant
    leaf("blight", 2004).save(tmp_path / "4.png")
    table = predict(tiny_package, tmp_path, "--together").stdout
    assert all(word in table for word in ("rust", "blight", "unsure", "1 too dark"))
    (tmp_path / "broken.jpg").touch()
    with pytest.raises(InputError, match=r"broken\.jpg"):
        edgeleaf.predict(tiny_package, tmp_path, together=True)
    with pytest.raises(InputError, match="no photos"):
        Classifier(tiny_package).predict_together([])


def test_a_broken_photo_costs_only_its_own_answer(tiny_package, photos):
    (photos / "broken.jpg").write_bytes((photos / "deeper/b.JPG").read_bytes()[:200])
    done = predict(tiny_package, photos, "--json")
    assert ["label" in each for each in json.loads(done.stdout)] == [True, False, True]
    assert done.returncode == 2
    assert done.stderr.startswith("Error: 1 of 3 photos cannot be read.\nCannot read")
    assert "broken.jpg" in done.stderr


def test_mistakes_get_one_line(tiny_package, photos, tmp_path):
    damaged = shutil.copytree(tiny_package, tmp_path / "damaged")
    (damaged / "model.tflite").write_bytes(b"")
    (tmp_path / "empty").mkdir()
    for arguments, message in [
        ((tmp_path / "absent", photos), "No package at"),
        ((damaged, photos), "is damaged"),
        ((photos / "deeper/b.JPG", tiny_package), "Name the package first"),
        ((tiny_package, tmp_path / "absent.jpg"), "No photo or folder at"),
        ((tiny_package, tmp_path / "empty"), "No photos in"),
    ]:
        done = predict(*arguments)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
        assert message in done.stderr


def test_a_name_sends_no_escape_code_to_the_terminal(tmp_path):
    said = predict(tmp_path / "a\x1b[2J", "leaf.jpg").stderr
    assert "a\\x1b[2J" in said and "\x1b" not in said
