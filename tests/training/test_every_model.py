"""Each model is the size that is listed, and trains, saves, reloads and exports."""

import os
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import pytest
from keras import layers

import edgeleaf
from edgeleaf.models import catalogue
from edgeleaf.models.backbones import applications
from edgeleaf.models.backbones.pretrained import Pretrained, download
from edgeleaf.models.design import Variant
from edgeleaf.models.names import DADENSENET, ENTRIES
from edgeleaf.models.network import build_network
from edgeleaf.models.papers.dadensenet.network import deep_features, vgg_maps
from edgeleaf.models.source import graph_of
from edgeleaf.models.trained import Trained
from edgeleaf.photos import open_photos, stream
from edgeleaf.training import head
from edgeleaf.training.head import train_model
from edgeleaf.training.plan import make_plan
from edgeleaf.training.solving import score
from edgeleaf_export.targets.litert import write_tflite
from edgeleaf_runtime import Classifier, EdgeleafError
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.manifest import Resize

WHOLE = bool(os.environ.get("EDGELEAF_TEST_WHOLE"))  # the baselines at full depth, which takes many minutes
PAPERS = [
    name
    for name, entry in ENTRIES.items()
    if entry.paper not in ("baseline", "teacher") and name != DADENSENET
]
BASELINES = [name for name, entry in ENTRIES.items() if entry.paper == "baseline"]


@dataclass(frozen=True)
class Built(catalogue.Backbone):
    model: Any = None

    def build(self):
        return self.model


def use(model, name, monkeypatch):
    monkeypatch.setitem(catalogue.MODELS, name, Built(**vars(catalogue.MODELS[name]), model=model))


def kind(layer):
    config = layer.get_config()
    square = len(set(config.get("kernel_size", ()))) < 2
    return type(layer), square, *(str(config.get(key)) for key in ("activation", "padding", "strides"))


def front(backbone):
    """The network as far as it takes to meet every kind of layer that it has."""
    firsts = {kind(layer): layer for layer in reversed(backbone.layers[1:])}.values()
    maps = [layer.output for layer in firsts if len(layer.output.shape) == 4]
    pooled = [layers.GlobalAveragePooling2D()(each) for each in maps]
    return keras.Model(backbone.input, layers.Concatenate()(pooled))


def train_and_reload(name, photos, path, **options):
    """Gives the model, the validation photos and its answers to them."""
    trained = train_model(make_plan(name, **{"epochs": 1, "batch": 24} | options), photos)
    assert trained.history[-1].at == options.get("epochs", 1)
    trained.save(path)
    trained = Trained.load(path)
    assert all(hasattr(layers, type(layer).__name__) for layer in trained.model.layers)
    assert trained.card.provenance["seconds_per_epoch"] > 0
    (batch,) = stream(photos.val, trained.card.input, len(photos.val))
    answers = np.asarray(trained.model(batch.astype("float32")))
    # What was validated on cached features is what the whole model does.
    loss, _ = score(answers, np.array([photos.classes.index(photo.label) for photo in photos.val]))
    assert loss == pytest.approx(trained.card.provenance["val_loss"], abs=0.01)
    return trained, batch, answers


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mdcn", "densenet201plus", "plantcity-cnn"])
def test_the_papers_models_are_the_listed_size(name, monkeypatch):
    entry = ENTRIES[name]
    backbone = catalogue.MODELS[name].build() if entry.weights else None
    for other in (other for other in PAPERS if ENTRIES[other].weights == entry.weights):
        use(backbone, other, monkeypatch)
        model = build_network(other, 2, Variant()).model
        assert (other, model.count_params() - model.layers[-1].count_params()) == (
            other,
            ENTRIES[other].parameters,
        )


@pytest.mark.slow
def test_a_dadensenet_is_the_listed_size_and_trains_its_own_way(tiny_photos, monkeypatch):
    """tests/dadensenet takes it from photos to a package."""
    source, photo = catalogue.MODELS[DADENSENET], catalogue.photo_input()
    maps = vgg_maps(photo, Pretrained(download(source.repository, source.revision)))
    assert keras.Model(photo, deep_features(maps, [1] * 5)).count_params() == ENTRIES[DADENSENET].parameters
    monkeypatch.setattr(head, "train_dadensenet", lambda plan, photos: (plan.seed, plan.recipe.quick))
    assert train_model(make_plan(DADENSENET, recipe="paper", seed=3), open_photos(tiny_photos)) == (3, False)


@pytest.mark.parametrize("name", PAPERS)
def test_a_papers_model_goes_from_photos_to_int8(name, shallow, tiny_photos, photos, tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "INPUT", Resize(64, 64))  # so that the last maps have several pixels
    cnn = {"widths": (8, 16), "units": 16, "epochs": 6, "learning_rate": 0.02}
    options = {"mdcn": {"fine_tune": True}, "plantcity-cnn": cnn}.get(name, {})
    trained, batch, answers = train_and_reload(name, photos, path := tmp_path / "model.keras", **options)
    assert trained.card.provenance["val_accuracy"] > 80
    made = edgeleaf.export(
        path, int8=True, prune="off", data=tiny_photos, max_drop=20, formats=["tflite"], out=tmp_path / "out"
    )
    given = [list(each.probabilities.values()) for each in Classifier(made.path).predict_many(batch)]
    assert np.mean(np.argmax(given, 1) == answers.argmax(1)) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_is_the_listed_size_and_exports(name, shallow, photos, tmp_path, monkeypatch):
    if "inception" in name:
        monkeypatch.setattr(catalogue, "INPUT", Resize(75, 75))  # the least that they take
    keras.utils.set_random_seed(0)
    backbone = catalogue.MODELS[name].build()
    assert backbone.count_params() == ENTRIES[name].parameters
    use(backbone if WHOLE else front(backbone), name, monkeypatch)
    trained, batch, answers = train_and_reload(name, photos, tmp_path / "model.keras")
    run = ENGINES["litert"].load([write_tflite(graph_of(trained.model, trained.card.input))], 1)
    np.testing.assert_allclose([run(photo[None]) for photo in batch], answers, atol=1e-4)


@pytest.mark.slow
def test_vgg19_sees_rgb_as_the_original_sees_bgr(shallow):
    keras.utils.set_random_seed(0)
    ours = catalogue.MODELS["vgg19"].build()
    keras.utils.set_random_seed(0)
    original = keras.applications.VGG19(False, None, input_shape=(32, 32, 3), pooling="avg")
    pixels = np.random.default_rng(0).uniform(0, 255, (1, 32, 32, 3)).astype("float32")
    expected = original(keras.applications.vgg19.preprocess_input(pixels.copy()))
    np.testing.assert_allclose(ours(pixels), expected, atol=1e-4)


def test_unreachable_keras_weights_get_one_message(monkeypatch):
    def offline(**_):
        raise Exception("URL fetch failure on the weights: None -- no route")

    monkeypatch.setattr(keras.applications, "VGG19", offline)
    with pytest.raises(EdgeleafError, match="Cannot download the pretrained weights of VGG19"):
        applications.application("VGG19", catalogue.photo_input())
