import csv
import json
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest

import edgeleaf
from edgeleaf.cli.evaluate import evaluate as run_command
from edgeleaf.evaluation import tables
from edgeleaf.models.trained import Card, Trained
from edgeleaf.photos.fingerprints import FINGERPRINTS, train_fingerprints
from edgeleaf.photos.photoset import check_photos
from edgeleaf_runtime import Classifier, InputError
from edgeleaf_runtime.manifest import Resize
from tiny import LABELS, SIDE, leaf, reissued


def changed(package, **keys):
    return reissued(Path(shutil.copytree(package, "changed")), **keys)


def test_a_package_gets_its_table_and_files_without_tensorflow(command, tiny_package, tiny_photos):
    photos = Path(shutil.copytree(tiny_photos, "photos"))
    shutil.copy(photos / "train/healthy/0.png", photos / "test/healthy/leaked.png")
    leaf("rust", 77).save(photos / "test/healthy/$mis_{filed$.png")
    done = command("evaluate", tiny_package, "--data", photos)
    assert (done.returncode, done.stderr) == (0, "Scoring tiny on 25 photos\n")
    assert "Of 26 test photos, left out 1 with a copy in train" in done.stdout
    assert "Weighted average" in done.stdout

    folder = Path("evaluations/tiny")
    names = "confusion.png evaluation.csv evaluation.html evaluation.json mistakes.png roc.png"
    assert sorted(path.name for path in folder.iterdir()) == names.split()
    (model,) = json.loads((folder / "evaluation.json").read_text())["models"]
    (photos / "test/healthy/leaked.png").unlink()
    classifier, tested = Classifier(tiny_package), list(photos.glob("test/*/*"))
    wrong = {
        path.relative_to(photos).as_posix()
        for path in tested
        if classifier.predict(path).label != path.parent.name
    }
    assert {each["photo"] for each in model["mistakes"]} == wrong
    assert "test/healthy/$mis_{filed$.png" in wrong
    assert model["scores"]["accuracy"] == pytest.approx(100 - 100 * len(wrong) / 25)


def test_a_model_and_a_package_share_one_table(tiny_package, tiny_photos):
    photo = keras.Input((SIDE, SIDE, 3))
    dense = keras.layers.Dense(3, "softmax")
    model = keras.Model(photo, dense(keras.layers.GlobalAveragePooling2D()(photo)))
    dense.set_weights([np.array([[0.1, 0, 0], [0, 0.1, 0], [0, 0, 0]]), np.zeros(3)])  # red is "rust"
    card = Card("m", "Colours", LABELS[::-1], Resize(SIDE, SIDE), "", {"seconds_per_epoch": 2.5})
    Trained(model, card).save(Path("m.keras"))
    package = changed(tiny_package, provenance={"source": {"seconds_per_epoch": 7}})

    result = edgeleaf.evaluate([package, "m.keras"], tiny_photos, split="val", out="both")
    first, second = result.models
    assert (result.photos, second.scores.accuracy) == (60, pytest.approx(200 / 3))
    assert second.drop.points == pytest.approx(first.scores.accuracy - 200 / 3)
    assert second.scores.classes["blight"].precision is None
    assert "m.keras never predicted blight" in " ".join(result.notes)
    assert ["Seconds per epoch", "7.00", "2.50"] in tables.comparison(result)[1]
    assert ["blight", "20", "n/a", "0.00"] in [row[:4] for row in tables.class_table(second)[1]]
    assert Path("both/confusion-2.png").exists()
    assert "too high" not in " ".join(result.notes)

    Path("both/mine.txt").touch()
    edgeleaf.evaluate([package, "m.keras"], tiny_photos, split="val", out="both")
    assert Path("both/mine.txt").exists()
    Path("both/roc-7.png").write_text("mine")
    with pytest.raises(InputError, match="replaces only its own"):
        edgeleaf.evaluate([package, "m.keras"], tiny_photos, split="val", out="both")


def test_some_classes_only_and_names_that_stay_text(tiny_package, tiny_photos):
    labels = ["=1+<b>$", "_healthy $x^$", "rust"]
    for old, new in zip(LABELS[:2], labels, strict=False):
        shutil.copytree(tiny_photos / "val" / old, Path("test", new))
    result = edgeleaf.evaluate(changed(tiny_package, labels=labels) / ".", "test", out="out")
    assert result.photos == result.models[0].scores.macro.photos == 40
    assert "There are no photos of rust" in " ".join(result.notes)
    assert "<b>" not in Path("out/evaluation.html").read_text()
    with Path("out/evaluation.csv").open() as file:
        assert next(csv.DictReader(file))["class"] == "'=1+<b>$"


def test_a_set_without_splits_is_scored_whole_unless_it_was_trained_on(tiny_package, tiny_photos):
    def scored(package, **options):
        return edgeleaf.evaluate(package, tiny_photos / "train", files=False, **options)

    marks = train_fingerprints(check_photos(tiny_photos / "train").photos)
    package = changed(tiny_package, provenance={FINGERPRINTS: marks})
    assert scored(package).photos == 12
    everything = scored(package, split="all")
    assert everything.photos == 72
    assert "may include training photos" in " ".join(everything.notes)
    assert edgeleaf.evaluate(package, tiny_photos / "val", files=False).photos == 60
    assert not Path("evaluations").exists()


def test_a_narrow_terminal_breaks_no_figure_or_name(tiny_package, tiny_photos, monkeypatch, capsys):
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": "60"}.items():
        monkeypatch.setenv(name, value)
    run_command(models=[tiny_package], data=tiny_photos, no_files=True, json=False)
    rows = [line.split()[2:] for line in capsys.readouterr().out.splitlines() if "Weighted average" in line]
    (model,) = edgeleaf.evaluate(tiny_package, tiny_photos, files=False).models
    assert len(rows) > 1
    assert [cell for row in rows for cell in row] == tables.class_table(model)[1][-1][1:]


def test_mistakes_are_named(tiny_package, tiny_photos):
    Path("taken").mkdir()
    Path("taken/roc.png").write_text("mine")
    shutil.copytree(tiny_photos / "test", "only/test")
    for model, options, message in [
        ("absent", {}, "No model or package at absent"),
        ([], {}, "nothing to evaluate"),
        (tiny_package, {"split": "dev"}, "Unknown split"),
        (tiny_package, {"engine": "tvm"}, "Unknown engine"),
        ("mdcn", {"engine": "litert"}, "--engine is for packages"),
        (tiny_package, {"scale": "0-1"}, "its own labels and preprocessing"),
        (tiny_package, {"out": "taken"}, "replaces only its own"),
        (tiny_package, {"out": "taken/roc.png"}, "replaces only its own"),
        (tiny_package, {"data": "only", "split": "train"}, "has no train photos"),
        (changed(tiny_package, labels=["a", "b", "c"]), {}, "are not the model's"),
    ]:
        with pytest.raises(InputError, match=message):
            edgeleaf.evaluate(model, **{"data": tiny_photos, **options})
    assert not Path("evaluations").exists()
