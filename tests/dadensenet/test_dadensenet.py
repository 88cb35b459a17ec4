"""From photos to a package, over a narrow VGG16 with random weights."""

from dataclasses import replace
from unittest import mock

import keras
import numpy as np
import pytest
from safetensors.numpy import save_file

import edgeleaf
from edgeleaf.models.backbones.pretrained import Pretrained
from edgeleaf.models.papers.dadensenet import features, network, training
from edgeleaf.models.trained import Trained
from edgeleaf.photos import open_photos, stream
from edgeleaf.training.feed import views_of
from edgeleaf.training.head import train_head
from edgeleaf_export.validation.statistics import softmax
from edgeleaf_runtime import Classifier, InputError
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.handcrafted import handcrafted_features
from edgeleaf_runtime.manifest import Resize


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    random, tensors, inputs = np.random.default_rng(0), {}, 3
    for number in 0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28:
        tensors[f"features.{number}.weight"] = random.normal(0, (2 / 9 / inputs) ** 0.5, (8, inputs, 3, 3))
        tensors[f"features.{number}.bias"], inputs = np.full(8, 0.1), 8
    path = str(tmp_path_factory.mktemp("vgg") / "model.safetensors")
    save_file({name: value.astype(np.float32) for name, value in tensors.items()}, path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(features, "download", lambda repository, revision: path)
        patch.setitem(training.RECIPES, "quick", training.Recipe(64, 10, 8, 32, trials=30))
        yield path


@pytest.fixture(scope="module")
def photos(tiny_photos):
    return open_photos(tiny_photos)


@pytest.fixture(scope="module")
def saved(weights, photos, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "leaves.keras"
    unreadable = tuple(replace(photo, file="absent") for photo in photos.test)
    trained = train_head("a-dadensenet", replace(photos, test=unreadable))
    history = trained.history
    assert [check.at for check in history] == list(range(1, trained.card.provenance["hzkho"]["epochs"] + 1))
    assert history[-1].kept and history[-1].loss < history[0].loss
    trained.save(path)
    return path


@pytest.fixture(scope="module")
def trained(saved):
    return Trained.load(saved)


def probabilities(trained, photos):
    pixels = np.concatenate(list(stream(photos, trained.card.input)))
    return trained.model.predict_on_batch(
        [pixels.astype(np.float32), np.stack(list(map(handcrafted_features, pixels)))]
    )


def test_the_reloaded_model_scores_what_training_recorded(trained, photos):
    truth = [photos.classes.index(photo.label) for photo in photos.val]
    accuracy = 100 * (probabilities(trained, photos.val).argmax(1) == truth).mean()
    assert accuracy == pytest.approx(trained.card.provenance["val_accuracy"]) and accuracy > 90


def test_the_model_is_what_hzkho_chose(trained):
    chosen, hidden = trained.card.provenance["hzkho"], trained.model.get_layer("hidden")
    rows, _ = trained.model.get_layer("selection").get_weights()[0].nonzero()
    assert [features.NAMES[row] for row in rows] == list(chosen["features"]) and len(rows) == 50
    assert (hidden.units, hidden.activation.__name__) == (chosen["width"], chosen["activation"])
    assert trained.card.input.threshold == chosen["threshold"] is not None


def test_vgg_stays_frozen(trained, weights):
    photo = keras.Input((64, 64, 3))
    fresh = keras.Model(photo, network.vgg_maps(photo, Pretrained(weights)))
    for name in "features.0", "features.28":
        assert np.array_equal(*(model.get_layer(name).get_weights()[0] for model in (fresh, trained.model)))


def test_another_split_finds_its_maps_in_the_cache(trained, photos, monkeypatch):
    size, moved = trained.card.input, views_of(photos.val + photos.train[:3], photos.classes)
    other = features.Fixed(replace(size, threshold=size.threshold + 100), moved).maps(moved)
    monkeypatch.setattr("edgeleaf.training.features.keras_runner", None)
    maps = features.Fixed(size, moved).maps(moved)
    assert [each.shape for each in maps] == [(len(moved), 2, 2, 8)] * 5
    assert not np.array_equal(maps[0], other[0])  # another threshold has maps of its own


def test_a_photo_is_segmented_once(weights, photos, tmp_path, monkeypatch):
    monkeypatch.setenv("EDGELEAF_CACHE", str(tmp_path))
    size, (view,) = Resize(64, 64, threshold=96), views_of(photos.val[:1], photos.classes)
    load = mock.Mock(side_effect=view.sample.load)
    counted = replace(view, sample=replace(view.sample, load=load))
    for _ in "cold", "warm":
        found = features.Fixed(size, [counted]).handcrafted(counted)
        assert load.call_count == 1
        np.testing.assert_array_equal(found, handcrafted_features(view.pixels(size)))


@pytest.mark.parametrize("lack", ["val", "class"])
def test_too_few_photos_are_refused(photos, lack):
    fewer = replace(photos, val=()) if lack == "val" else replace(photos, train=photos.train[:5])
    with pytest.raises(InputError, match="Add photos"):
        train_head("a-dadensenet", fewer)


@pytest.mark.parametrize(("int8", "tolerance"), [(False, 1e-4), (True, 0.1)])
def test_every_engine_agrees_with_keras(saved, trained, photos, tiny_photos, tmp_path, int8, tolerance):
    package = edgeleaf.export(saved, int8=int8, data=tiny_photos, prune="off", out=tmp_path / "package").path
    expected = probabilities(trained, photos.test)
    for engine in (*ENGINES, "reference"):
        classifier = Classifier(package, engine)
        answers = list(classifier.predict_many([photo.file for photo in photos.test]))
        assert [answer.label for answer in answers] == [photos.classes[i] for i in expected.argmax(1)]
        found = np.array([list(answer.probabilities.values()) for answer in answers])
        temperature = 1 if engine == "reference" else classifier.package.manifest.temperature
        assert found == pytest.approx(softmax(np.log(expected) / temperature), abs=tolerance)
