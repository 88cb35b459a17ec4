"""DINOv2 and the students that it teaches, at a small size and on random weights."""

import json
import logging
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax

import edgeleaf
from edgeleaf.commands import export as command
from edgeleaf.models import catalogue, distilled
from edgeleaf.models.backbones.pretrained import DEVIATION, MEAN
from edgeleaf.models.names import ENTRIES, STUDENT, TEACHERS
from edgeleaf.training import teaching
from edgeleaf_export.data import Sample
from edgeleaf_export.distillation import student
from edgeleaf_runtime import Classifier, InputError
from edgeleaf_runtime.manifest import Resize

SIDE, PATCH, WIDTH = 64, 16, 128


def write_dinov2(path):
    random, cells = np.random.default_rng(0), (SIDE // PATCH) ** 2
    tensors = {
        "embeddings.cls_token": random.normal(0, 1, (1, 1, WIDTH)),
        "embeddings.position_embeddings": random.normal(0, 0.3, (1, cells + 1, WIDTH)),
    }

    def layer(name, *shape):
        centre, spread = (0, math.prod(shape[1:]) ** -0.5) if shape[1:] else (1, 0.1)
        tensors[f"{name}.weight"] = random.normal(centre, spread, shape)
        tensors[f"{name}.bias"] = random.normal(0, 0.1, shape[0])

    layer("embeddings.patch_embeddings.projection", WIDTH, 3, PATCH, PATCH)
    layer("layernorm", WIDTH)
    for name in "encoder.layer.0", "encoder.layer.1":
        for part in "attention.query", "attention.key", "attention.value", "output.dense":
            layer(f"{name}.attention.{part}", WIDTH, WIDTH)
        layer(f"{name}.mlp.fc1", 2 * WIDTH, WIDTH)
        layer(f"{name}.mlp.fc2", WIDTH, 2 * WIDTH)
        for number in 1, 2:
            layer(f"{name}.norm{number}", WIDTH)
            tensors[f"{name}.layer_scale{number}.lambda1"] = random.uniform(0, 1, WIDTH)
    save_file({name: value.astype(np.float32) for name, value in tensors.items()}, path)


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


def test_a_trained_teacher_is_scored_and_needs_a_student_to_export(small, tiny_photos, tmp_path):
    trained = edgeleaf.train("dinov2", tiny_photos, tmp_path / "teacher.keras")
    assert trained.val_accuracy > 90
    (scored,) = edgeleaf.evaluate(trained.path, data=tiny_photos, split="val", files=False).models
    assert scored.scores.accuracy == pytest.approx(trained.val_accuracy)
    with pytest.raises(InputError, match="--student"):
        edgeleaf.export(trained.path, int8=True, data=tiny_photos, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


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
    assert any(
        f"DINOv2-Base, scores {source['teacher_val_accuracy']:.1f}%" in note for note in made.report.notes
    )

    # With no time left, the kept student ships unpruned.
    monkeypatch.setattr(distilled, "prepare_lesson", None)
    monkeypatch.setattr(command, "FINISH_SECONDS", 3600)
    with caplog.at_level(logging.INFO):
        again = edgeleaf.export(**options)
    assert "no time left" in caplog.text
    assert "not pruned" in Classifier(again.path).package.manifest.provenance["inside"]


def test_training_stops_when_its_time_is_up(monkeypatch):
    now, model = [0.0], type("Model", (), {"optimizer": type("Optimizer", (), {})()})
    monkeypatch.setattr(student, "time", type("Time", (), {"monotonic": staticmethod(lambda: now[0])}))
    clock, rates = student._Clock(model, 10_000, end=100.0), []
    while not clock.stops_after(len(rates) + 1, {"loss": 1.0}):
        rates.append(model.optimizer.learning_rate)
        now[0] += 1
    assert len(rates) == 100
    assert max(rates) == pytest.approx(student.RATE, rel=0.02) and rates[-1] < student.RATE / 100


@pytest.mark.parametrize("seed", range(20))
def test_the_teacher_is_given_no_more_than_it_has_time_for(seed):
    random = np.random.default_rng(seed)
    train, val = (int(10 ** random.uniform(1, most)) for most in (5, 4))
    seconds, speed = random.uniform(45, 900), random.choice([1, 2, 5, 20])
    name, *seen = teaching.affordable(train, val, seconds, speed)
    assert 0 < seen[0] <= min(train, teaching.MAX_PHOTOS) and 0 < seen[1] <= val
    assert (sum(seen) - 2) * teaching.SECONDS[name] / speed <= seconds
    assert teaching.affordable(train, val, 1e9, speed)[:2] == ("dinov2", min(train, teaching.MAX_PHOTOS))


def test_a_sample_of_the_photos_keeps_the_rare_classes_whole():
    samples = [
        Sample(None, truth, f"{truth} {at}") for truth, size in enumerate((50, 3, 20)) for at in range(size)
    ]
    assert Counter(each.truth for each in teaching.balanced(samples, 23)) == {0: 10, 1: 3, 2: 10}
    assert {each.truth for each in teaching.balanced(samples, 1)} == {0, 1, 2}
    assert len(teaching.balanced(samples, 1000)) == len(samples)


@pytest.mark.parametrize("seed", range(10))
def test_a_cropped_map_lies_where_the_crop_does(seed):
    random = np.random.default_rng(seed)
    length = random.uniform(0.5, 1)
    start, centres = random.uniform(0, 1 - length), (np.arange(64) + 0.5) / 64
    expected = start + length * (np.arange(7) + 0.5) / 7
    np.testing.assert_allclose(student._averaging(start, length, 7, 64) @ centres, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": None}, "Give --data PHOTOS"),
        ({"minutes": 0}, "--minutes is 3 to"),
        ({"minutes": math.nan}, "--minutes is 3 to"),
        ({"labels": "labels.txt"}, "Leave out --labels"),
        ({"model": "mdcn", "minutes": 5}, "no --model"),
        ({"student": "plantcity-cnn"}, "no pretrained"),
        *(({key: name}, "can only teach") for name in TEACHERS for key in ("model", "student")),
    ],
)
def test_a_request_that_cannot_work_is_refused(options, message, tiny_photos, tmp_path):
    with pytest.raises(InputError, match=message):
        edgeleaf.export(**{"int8": True, "data": tiny_photos, "out": tmp_path / "out"} | options)


@pytest.mark.parametrize("options", [{"fine_tune": True}, {"blocks": 1}, {"recipe": "paper"}])
def test_a_teacher_stays_frozen(options, tiny_photos, tmp_path):
    with pytest.raises(InputError, match="stays frozen"):
        edgeleaf.train("dinov2", tiny_photos, tmp_path / "model.keras", **options)
