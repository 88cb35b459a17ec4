"""Copies count once, and photos that a model learnt from do not count."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import edgeleaf
from edgeleaf.bench.scoring_photos import NO_PHOTOS, choose_photos, with_field
from edgeleaf.models.builtin import builtin_card
from edgeleaf.models.trained import Trained
from edgeleaf.photos import find_photos, open_photos
from edgeleaf.photos.fingerprints import FINGERPRINTS, spread, train_fingerprints
from edgeleaf_runtime import InputError
from edgeleaf_runtime.package import Package
from tiny import LABELS, leaf, write_photos

CHANGES = (
    lambda image: image,
    ImageOps.mirror,
    lambda image: image.resize((140, 140)),
    lambda image: image.rotate(90),
    lambda image: ImageOps.crop(image, (6, 14, 12, 4)),
    lambda image: image.rotate(25, Image.Resampling.BICUBIC),
)


def picture(label, seed):
    """Large and speckled enough for its altered copies to be found."""
    specks = Image.fromarray(
        np.random.default_rng([seed, *label.encode()]).integers(0, 256, (40, 40), np.uint8)
    )
    return Image.blend(leaf(label, seed, 160), specks.resize((160, 160), Image.BICUBIC).convert("RGB"), 0.3)


def write_copies(folder, seeds, copies, labels=LABELS):
    for label in labels:
        (folder / label).mkdir(parents=True, exist_ok=True)
        for seed in seeds:
            for number in copies:
                changed = CHANGES[number % len(CHANGES)](picture(label, seed))
                changed.save(folder / label / f"{seed}-{number}.jpg", quality=95 - number)
    return folder


def pictures(photos):
    return [(photo.label, photo.name.replace("\\", "/").split("/")[-1].split("-")[0]) for photo in photos]


@pytest.fixture(scope="module")
def package(trained, tiny_photos, tmp_path_factory):
    out = tmp_path_factory.mktemp("package") / "out"
    return edgeleaf.export(trained, data=tiny_photos, formats=["tflite"], out=out)


@pytest.fixture
def mixed(tiny_photos, tmp_path):
    """24 new photos, with 3 that the model was trained on."""
    folder = shutil.copytree(tiny_photos / "test", tmp_path / "mixed")
    for label in LABELS:
        shutil.copy(tiny_photos / "train" / label / "1.png", folder / label / "old.png")
    return folder


@pytest.mark.parametrize("seeds", [2, 4])
def test_a_made_split_keeps_any_number_of_copies_on_one_side(tmp_path, seeds):
    photos = open_photos(write_copies(tmp_path, range(seeds), range(30), LABELS[:2]))
    held_out = pictures(photos.val + photos.test)
    assert len(held_out) == len(set(held_out)) == seeds
    assert not set(held_out) & set(pictures(photos.train))


def test_given_splits_count_a_picture_once_and_a_leaked_one_never(tiny_package, tmp_path):
    write_copies(tmp_path / "train", [0, 1], [0])
    write_copies(tmp_path / "val", [0, 2, 3], range(1, 6))
    write_copies(tmp_path / "test", [1, 2, 4], range(6, 9))
    photos = open_photos(tmp_path)
    assert pictures(photos.val) == [(label, seed) for label in LABELS for seed in "23"]
    assert pictures(photos.test) == [(label, "4") for label in LABELS]
    assert "Of 45 val photos, left out 15 with a copy in train, and 24 as extra copies" in photos.notes[0]
    assert not any(".jpg" in note or tmp_path.name in note for note in photos.notes)
    assert choose_photos(tmp_path, Package(tiny_package), None).photos == list(photos.test)
    for split, counted in ("test", 3), ("val", 6), ("all", 15):
        assert edgeleaf.evaluate(tiny_package, tmp_path, split=split, files=False).photos == counted
    assert "val and train" in [each.where for each in edgeleaf.inspect(tmp_path).duplicates]


def test_copies_prove_no_budget(trained, tiny_photos, tmp_path):
    photos = shutil.copytree(tiny_photos, tmp_path / "photos", ignore=shutil.ignore_patterns("val"))
    write_copies(photos / "val", range(4), range(30))
    report = edgeleaf.export(trained, data=photos, formats=["onnx"], out=tmp_path / "out").report
    assert report.verdict.startswith("likely met")
    assert any("Of 360 val photos" in note and "leaves 12." in note for note in report.notes)


def test_it_is_said_when_nothing_is_left(trained, package, tiny_photos, tmp_path):
    for split in "train", "val", "test":
        shutil.copytree(tiny_photos / "test", tmp_path / "same" / split)
    with pytest.raises(InputError, match="each is a copy of a training photo"):
        edgeleaf.export(trained, data=tmp_path / "same", out=tmp_path / "out")
    with pytest.raises(InputError, match="is left to score"):
        edgeleaf.evaluate(package.path, tmp_path / "same", files=False)
    with pytest.raises(InputError, match="it learnt from all 12"):
        edgeleaf.export(trained, data=tiny_photos / "train", out=tmp_path / "out")
    with pytest.raises(InputError, match="No field photo is left"):
        edgeleaf.export(trained, field=tiny_photos / "train", out=tmp_path / "out")


def test_field_photos_that_were_learnt_from_are_left_out_and_counted(trained, tiny_photos, mixed, tmp_path):
    photos = shutil.copytree(tiny_photos, tmp_path / "photos")
    for seed, split in enumerate(["train", "val"]):
        write_copies(photos / split, [seed], [0])
        write_copies(mixed, [seed], [1, 2])
    done = edgeleaf.export(trained, data=photos, field=mixed, formats=["tflite"], out=tmp_path / "out")
    assert done.report.trust["field"].photos == done.report.engines[0].field.photos == 24
    assert any("left out 15 that the model learnt from" in note for note in done.report.notes)
    opened = Package(done.path)
    scoring = with_field(choose_photos(photos, opened, None), mixed, opened, None)
    assert scoring.field_photos == 24
    assert "left out 15" in scoring.description and str(tmp_path) not in scoring.description


def test_a_model_and_its_package_know_every_training_photo(trained, package, mixed):
    for model in trained, package.path:
        assert edgeleaf.evaluate(model, mixed, files=False).photos == 24
        assert edgeleaf.evaluate(model, mixed, split="all", files=False).photos == 27
    opened = Package(package.path)
    assert len(choose_photos(mixed, opened, None).photos) == 24
    assert with_field(NO_PHOTOS, mixed, opened, None).field_photos == 24
    marks = Trained.load(trained).card.provenance[FINGERPRINTS]
    assert (len(marks), sum(mark.encode() in opened.read("model.tflite") for mark in marks) <= 16) == (
        72,
        True,
    )


def test_the_gate_leaves_out_what_the_model_learnt_from(trained, tiny_photos, mixed, tmp_path):
    photos = write_photos(tmp_path / "photos", counts=(0, 0, 0))
    write_copies(photos / "train", range(4), [0])
    for split in "val", "test":
        for label in LABELS:
            shutil.copy(
                tiny_photos / "train" / label / f"{len(split)}.png", photos / split / label / "old.png"
            )
        shutil.copytree(tiny_photos / split, photos / split, dirs_exist_ok=True)
    report = edgeleaf.export(trained, data=photos, formats=["onnx"], out=tmp_path / "out").report
    assert report.engines[0].test.photos == 24
    assert "Of 63 val photos, left out 3 that the model learnt from. That leaves 60." in report.notes


def test_a_sample_of_marks_rules_out_the_split_that_it_is_from(trained, tiny_photos, tmp_path):
    model = Trained.load(trained)
    provenance = model.card.provenance | {FINGERPRINTS: spread(model.card.provenance[FINGERPRINTS], 16)}
    replace(model, card=replace(model.card, provenance=provenance)).save(tmp_path / "old.keras")
    done = edgeleaf.export(
        tmp_path / "old.keras", field=tiny_photos, formats=["tflite"], out=tmp_path / "out"
    )
    assert done.report.trust["field"].photos == 84
    assert with_field(NO_PHOTOS, tiny_photos, Package(done.path), None).field_photos == 84


def test_bench_scores_an_unsplit_set_whole_only_if_it_is_new(tiny_package, package, tiny_photos, tmp_path):
    unknown, marked = Package(tiny_package), Package(package.path)
    new = shutil.copytree(tiny_photos / "val", tmp_path / "field")
    assert choose_photos(tiny_photos / "train", unknown, None).photos == list(
        open_photos(tiny_photos / "train").test
    )
    assert len(choose_photos(tiny_photos / "test", unknown, None).photos) == 24
    assert len(choose_photos(new, marked, None).photos) == 60
    assert len(choose_photos(new, unknown, None).photos) < 30
    assert choose_photos(tiny_photos, marked, 6).truth == [0, 0, 1, 1, 2, 2]


def test_second_shots_are_kept_and_the_built_in_model_lists_its_photos(real_photos, tmp_path):
    # This class has no copied file, and many leaves that were shot twice.
    for split in "train", "val", "test":
        (tmp_path / split).mkdir()
        shutil.copytree(real_photos / "mango" / split / "Gall Midge", tmp_path / split / "Gall Midge")
    photos = open_photos(tmp_path, one_class=True)
    assert sum(map(len, photos.splits.values())) == len(list(tmp_path.glob("*/*/*")))
    assert set(train_fingerprints(photos)) < set(builtin_card().provenance[FINGERPRINTS])


def test_the_report_gives_the_accuracy_under_each_condition_first(package):
    gate = json.loads((package.path / "report.json").read_text())["engines"][0]["gate"]
    assert gate["conditions"].keys() == gate["field"].keys() and len(gate["field"]) == 12
    page = (package.path / "report.html").read_text().split("In the field")[1]
    assert page.index("Package accuracy") < page.index("Package, unaltered") < page.index("Estimated drop")
    assert f"{gate['conditions']['blur']['accuracy']:.1f}%" in page


def test_own_output_is_no_part_of_a_set(package, trained, tiny_photos, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(tiny_photos / "train", tmp_path / "set"))
    before = open_photos(".")
    shutil.copytree(package.path, "packages/tiny")
    edgeleaf.android(package.path, project="app")
    Path("models").mkdir()
    shutil.copy(trained, "models")
    edgeleaf.evaluate(package.path, data=".", split="all").folder.parent.rename("renamed")
    edgeleaf.explain(package.path, before.train[0].name, method="lime", samples=100)
    zipped = shutil.make_archive("../zipped", "zip")
    assert open_photos(".") == before
    assert pictures(open_photos(zipped).test) == pictures(before.test)
    assert len(find_photos(".")) == len(find_photos(tiny_photos / "train"))

    # Beside a user's photos, only edgeleaf's own pictures and tables go.
    edgeleaf.evaluate(package.path, data=".", split="all", out=LABELS[0])
    assert open_photos(".").splits == before.splits
    leaf(LABELS[0], 999).save("explanations/mine.png")
    assert open_photos(".").classes == tuple(sorted({*before.classes, "explanations"}))
