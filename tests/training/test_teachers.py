"""DINOv2 and the students that it teaches, at a small size and on random weights."""

import json
import logging
import math
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file
from scipy.special import erf, softmax

import edgeleaf
from edgeleaf.models import catalogue, distilled
from edgeleaf.models.backbones.pretrained import DEVIATION, MEAN
from edgeleaf.models.names import ENTRIES, STUDENT, TEACHERS
from edgeleaf.models.source import open_student
from edgeleaf.photos import open_photos
from edgeleaf.photos.samples import samples_of
from edgeleaf.photos.unlabelled import open_unlabelled
from edgeleaf.training import teaching
from edgeleaf_export import Deadline, GraphTeacher
from edgeleaf_export.data import UNKNOWN, DataSet, Sample, draw_leaves
from edgeleaf_export.distillation import student, student_batches
from edgeleaf_export.search import timetable
from edgeleaf_runtime import Classifier, InputError
from edgeleaf_runtime.manifest import Resize
from tiny import LABELS
from tiny_dinov2 import PATCH, SIDE, WIDTH, write_dinov2


def in_numpy(tensors, photo):
    def dense(x, name):
        return x @ tensors[f"{name}.weight"].reshape(-1, x.shape[-1]).T + tensors[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-6)
        return x * tensors[f"{name}.weight"] + tensors[f"{name}.bias"]

    patches = ((photo / 255 - MEAN) / DEVIATION).reshape(SIDE // PATCH, PATCH, -1, PATCH, 3)
    patches = patches.transpose(0, 2, 4, 1, 3).reshape(-1, 3 * PATCH**2)
    x = np.vstack(
        [tensors["embeddings.cls_token"][0], dense(patches, "embeddings.patch_embeddings.projection")]
    )
    x = x + tensors["embeddings.position_embeddings"][0]
    for name in "encoder.layer.0", "encoder.layer.1":
        parts = (
            dense(norm(x, f"{name}.norm1"), f"{name}.attention.attention.{part}")
            for part in ("query", "key", "value")
        )
        heads = zip(*(np.split(part, WIDTH // 64, axis=1) for part in parts), strict=True)
        attended = np.hstack([softmax(query @ key.T / 8, axis=1) @ value for query, key, value in heads])
        x = x + dense(attended, f"{name}.attention.output.dense") * tensors[f"{name}.layer_scale1.lambda1"]
        hidden = dense(norm(x, f"{name}.norm2"), f"{name}.mlp.fc1")
        hidden = hidden * (1 + erf(hidden / 2**0.5)) / 2
        x = x + dense(hidden, f"{name}.mlp.fc2") * tensors[f"{name}.layer_scale2.lambda1"]
    x = norm(x, "layernorm")
    return np.hstack([x[0], x[1:].mean(0)])


@pytest.fixture
def small(shallow, tmp_path, monkeypatch):
    """Small teachers, and the shallow DenseNet as the default student."""
    write_dinov2(path := str(tmp_path / "dinov2.safetensors"))
    monkeypatch.setattr(catalogue, "INPUT", Resize(SIDE, SIDE))
    monkeypatch.setattr(catalogue, "download", lambda name, _: path if "dinov2" in name else shallow)
    monkeypatch.setitem(catalogue.MODELS, STUDENT, replace(catalogue.MODELS["mdcn"], architecture="Shallow"))
    monkeypatch.setattr(student, "MAX_EPOCHS", 8)
    return path


def test_dinov2_is_the_published_transformer(small):
    photo = np.random.default_rng(1).uniform(0, 255, (SIDE, SIDE, 3)).astype("f4")
    (features,) = catalogue.MODELS["dinov2"].build()(photo[None])
    np.testing.assert_allclose(features, in_numpy(load_file(small), photo), atol=1e-3)


@pytest.mark.slow
def test_the_real_small_teacher_is_the_listed_size(monkeypatch):
    monkeypatch.setattr(catalogue, "INPUT", Resize(224, 224))
    assert catalogue.MODELS["dinov2small"].build().count_params() == ENTRIES["dinov2small"].parameters


def test_a_trained_teacher_is_scored_and_teaches_the_default_student(small, tiny_photos, tmp_path):
    trained = edgeleaf.train("dinov2", tiny_photos, tmp_path / "teacher.keras")
    assert trained.val_accuracy > 90
    (scored,) = edgeleaf.evaluate(trained.path, data=tiny_photos, split="val", files=False).models
    assert scored.scores.accuracy == pytest.approx(trained.val_accuracy)
    options = {"prune": "off", "max_drop": 20, "formats": ["tflite"], "out": tmp_path / "out"}
    report = edgeleaf.export(trained.path, int8=True, data=tiny_photos, **options).report
    assert report.inside.startswith("A Shallow student, distilled from the DINOv2-Base")
    assert report.engines[0].test.accuracy > 90


def test_photos_alone_give_a_package_and_the_student_is_kept(
    small, tiny_photos, photos, tmp_path, monkeypatch, caplog
):
    options = {
        "int8": True,
        "data": tiny_photos,
        "max_drop": 20,
        "formats": ["tflite"],
        "out": tmp_path / "out",
    }
    made = edgeleaf.export(prune="off", **options)
    classifier = Classifier(made.path)
    answers = classifier.predict_many([photo.pixels(classifier.input) for photo in photos.test])
    best = [max(each.probabilities, key=each.probabilities.get) for each in answers]
    assert np.mean([label == photo.label for label, photo in zip(best, photos.test, strict=True)]) > 0.9
    source = json.loads((made.path / "manifest.json").read_text())["provenance"]["source"]
    assert (source["teacher"], source["train_photos"]) == ("dinov2", len(photos.train))
    assert f"of them, and scores {source['teacher_val_accuracy']:.1f}%" in " ".join(made.report.notes)

    # With no time left, the kept student ships unpruned.
    monkeypatch.setattr(distilled, "prepare_lesson", None)
    monkeypatch.setattr(timetable, "FIXED_SECONDS", 3600)
    with caplog.at_level(logging.INFO):
        again = edgeleaf.export(**options)
    assert "no time left" in caplog.text
    assert "not pruned" in Classifier(again.path).package.manifest.provenance["inside"]


def test_unlabelled_photos_train_the_student(small, tiny_photos, photos, tmp_path):
    (folder := tmp_path / "more/week 1").mkdir(parents=True)
    for number, image in enumerate(draw_leaves(5, seed=9)):
        image.save(folder / f"{number}.jpg")
    options = {"prune": "off", "max_drop": 30, "formats": ["tflite"], "out": tmp_path / "out"}
    made = edgeleaf.export(int8=True, data=tiny_photos, unlabelled=folder.parent, **options)
    assert f"on {len(photos.train)} labelled and 5 unlabelled photos" in " ".join(made.report.notes)
    assert len((made.path / "reference/photo_marks.txt").read_text().split()) == len(photos.train) + 5


def test_no_unlabelled_photo_shows_a_leaf_that_is_scored(real_photos, tmp_path):
    beans, notes = open_photos(real_photos / "beans"), []
    new, known, scored = beans.train[:3], beans.train[3:5], beans.test[:20]
    for number, photo in enumerate([*new, new[0], known[0], scored[0]]):
        shutil.copy(photo.file, tmp_path / f"{number}.jpg")
    Image.open(scored[1].file).resize((200, 200)).save(tmp_path / "smaller.jpg", quality=60)
    (tmp_path / "broken.jpg").write_bytes(b"\xff\xd8\xff no more")
    kept = open_unlabelled(tmp_path, known, scored, notes)
    assert {photo.stamp for photo in kept} == {photo.stamp for photo in new}
    assert notes == [
        "Of 8 unlabelled photos, left out 2 repeated or among the training photos, 1 unreadable, "
        "2 like a photo that is scored."
    ]
    with pytest.raises(InputError, match="None is left"):
        open_unlabelled(tmp_path, [*new, *known], scored, [])


def test_the_best_teacher_that_there_is_time_for_is_chosen():
    seconds = 1000 * teaching.MULTIPLY_ADDS["dinov2"] / 1e11
    chosen = [teaching.affordable(1000, seconds * share, 1e11) for share in (1.01, 0.99, 0.01)]
    assert chosen == ["dinov2", "dinov2small", "dinov2small"]


@pytest.mark.parametrize("seed", range(20))
def test_however_soon_the_teacher_stops_it_has_seen_every_class_and_a_validation_photo(seed):
    random = np.random.default_rng(seed)

    def samples(name, sizes):
        return [
            Sample(None, truth, f"{name} {truth} {at}") for truth, n in enumerate(sizes) for at in range(n)
        ]

    sizes = (10 ** random.uniform(0, 3.7, random.integers(2, 9))).astype(int)
    more = [Sample(None, UNKNOWN, str(at)) for at in range(random.integers(9000))]
    train, val, order, least = teaching.in_turn(
        DataSet(samples("t", sizes), samples("v", sizes // 7 + 1), unlabelled=more)
    )
    assert len(train) <= teaching.MAX_PHOTOS and set(order) == {*train, *val}
    assert {each.truth for each in set(order[:least]) & set(train)} - {UNKNOWN} == set(range(len(sizes)))
    assert set(order[:least]) & set(val)


def test_photos_that_the_teacher_has_no_time_for_still_train_on_their_labels(small, photos):
    data = DataSet(*(samples_of(each, LABELS, LABELS) for each in (photos.train, photos.val)))
    lesson = teaching.prepare_lesson(data, 3, Deadline(0))
    assert (
        3 * teaching.LEAST_EACH <= len(lesson.targets.maps) < len(lesson.targets.samples) == len(data.train)
    )
    assert lesson.targets.logits.argmax(1).tolist() == [each.truth for each in lesson.targets.samples]
    pretrained = open_student(STUDENT, LABELS).model.graph
    graph, _ = student.distil(pretrained, lesson.targets, Deadline(), 0)
    answers = GraphTeacher(graph, LABELS).logits(np.stack([each.load(graph.input) for each in data.val]))
    assert np.mean(answers.argmax(1) == [each.truth for each in data.val]) > 0.9


def test_a_sample_of_the_photos_keeps_the_rare_classes_whole():
    samples = [
        Sample(None, truth, f"{truth} {at}") for truth, size in enumerate((50, 3, 20)) for at in range(size)
    ]
    assert Counter(each.truth for each in teaching.balanced(samples, 23)) == {0: 10, 1: 3, 2: 10}
    assert {each.truth for each in teaching.balanced(samples, 1)} == {0, 1, 2}
    assert len(teaching.balanced(samples, 1000)) == len(samples)


@pytest.mark.parametrize("seed", range(5))
def test_the_teachers_map_is_cropped_turned_and_mixed_as_the_photo_is(seed, monkeypatch):
    """Here a map is its photo's own colours: a ramp across, a ramp down, and a blue for the class."""
    monkeypatch.setattr(student_batches, "EFFECT_CHANCE", 0)
    ramps = np.meshgrid(np.arange(256), np.arange(256))
    photos = np.stack([np.dstack([*ramps, np.full((256, 256), blue)]) for blue in (0, 200)]).astype(np.uint8)
    samples = [Sample(lambda _, photo=photo: photo, truth, "") for truth, photo in enumerate(photos)]
    maps = photos.reshape(2, 32, 8, 32, 8, 3).mean((2, 4))
    targets = student_batches.Targets(samples, np.eye(2), np.zeros((2, 1)), maps, [], 0)
    views, rows = student_batches.StudentBatches(64, 4, targets, seed).batch(seed)
    seen = views.reshape(-1, 4, 16, 4, 16, 3).mean((2, 4))
    np.testing.assert_allclose(rows[:, 5:].reshape(seen.shape), seen, atol=2)
    np.testing.assert_allclose(rows[:, 3], seen[..., 2].mean((1, 2)) / 200, atol=0.01)
    assert (rows[:, 3] % 1).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": None}, "Give --data PHOTOS"),
        ({"minutes": 0}, "--minutes is 3 to"),
        ({"minutes": math.nan}, "--minutes is 3 to"),
        ({"labels": "labels.txt"}, "Leave out --labels"),
        ({"model": "mdcn", "prune": "off", "unlabelled": "."}, "trains nothing"),
        ({"unlabelled": "missing"}, "does not exist"),
        ({"student": "plantcity-cnn"}, "no pretrained"),
        *(({"student": name}, "can only teach") for name in TEACHERS),
    ],
)
def test_a_request_that_cannot_work_is_refused(options, message, tiny_photos, tmp_path):
    with pytest.raises(InputError, match=message):
        edgeleaf.export(**{"int8": True, "data": tiny_photos, "out": tmp_path / "out"} | options)


@pytest.mark.parametrize("options", [{"fine_tune": True}, {"blocks": 1}, {"recipe": "paper"}])
def test_a_teacher_stays_frozen(options, tiny_photos, tmp_path):
    with pytest.raises(InputError, match="stays frozen"):
        edgeleaf.train("dinov2", tiny_photos, tmp_path / "model.keras", **options)
