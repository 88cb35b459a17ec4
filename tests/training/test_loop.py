"""Recipes, the cache, and what the loop promises."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest import mock

import keras
import numpy as np
import pytest
from keras import layers

from edgeleaf.models.design import ALL, Recipe, Variant
from edgeleaf.models.names import NAMES, TEACHERS
from edgeleaf.models.network import DESIGNS, build_network
from edgeleaf.training import features, stage
from edgeleaf.training.feed import Feed, views_of
from edgeleaf.training.head import train_head, train_model
from edgeleaf.training.plan import make_plan
from edgeleaf_export.cache import cache_folder
from edgeleaf_export.data import CLEAN, FIELD_EFFECTS, TURNS
from edgeleaf_export.execution import inference
from edgeleaf_export.execution.devices import Devices
from edgeleaf_export.execution.optimizers import OPTIMIZERS, SCHEDULES
from edgeleaf_export.execution.training import fit
from edgeleaf_runtime import EdgeleafError
from edgeleaf_runtime.manifest import Resize

pytestmark = pytest.mark.usefixtures("shallow")
SIZE = Resize(32, 32)
CNN = {"widths": (4,), "units": 8, "batch": 24}
WARPS = dict.fromkeys(filter(None, (design.paper.augmentation for design in DESIGNS.values())))
AUGMENTATIONS = (FIELD_EFFECTS, TURNS, *WARPS)


@pytest.mark.parametrize("name", [name for name in NAMES if name not in TEACHERS])
def test_every_recipe_names_what_exists(name):
    for recipe in (make_plan(name, recipe=each).recipe for each in ("quick", "paper")):
        assert recipe.solve or recipe.stages
        assert recipe.augmentation in (None, *AUGMENTATIONS)
        assert all(each.schedule in SCHEDULES for each in recipe.stages)


def test_options_replace_the_recipes_choices():
    def blocks(name, **options):
        return [each.blocks for each in make_plan(name, **options).recipe.stages]

    assert (blocks("mdcn"), blocks("mdcn", fine_tune=True), blocks("mdcn", blocks="all")) == ([], [2], [ALL])
    assert (
        blocks("mdcn", recipe="paper", fine_tune=True) == blocks("densenet201plus", fine_tune=True) == [0, 2]
    )
    assert blocks("plantcity-cnn", fine_tune=True) == blocks("vgg16", recipe="paper", fine_tune=True) == [ALL]
    recipe = make_plan("plantcity-densenet121", epochs=9, augment=False, class_weights=False).recipe
    assert (recipe.stages[-1].most_photos, recipe.augmentation, recipe.balanced) == (None, None, False)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_each_optimizer_descends_at_its_own_pace(name):
    x = np.random.default_rng(0).normal(size=(32, 4)).astype("float32")
    model = keras.Sequential([keras.Input((4,)), layers.Dense(1, kernel_initializer="zeros")])
    fit(model, "mse", lambda step: (x, x[:, :1] / 4), 60, 0.005 * OPTIMIZERS[name].lr_scale, optimizer=name)
    assert np.mean((np.asarray(model(x)) - x[:, :1] / 4) ** 2) < np.mean((x[:, :1] / 4) ** 2) / 3


@pytest.mark.parametrize("kind", AUGMENTATIONS)
def test_an_augmented_copy_is_new_and_repeats_in_another_split(kind, photos):
    feed = Feed(photos, Recipe(augmentation=kind), SIZE, [], seed=0)
    moved = replace(feed, photos=replace(photos, train=photos.train[::-1]))
    views = feed.copy(0, 0), feed.copy(0, 1), moved.copy(-1, 1), feed.copy(0, 2)
    plain, first, again, second = (view.pixels(SIZE) for view in views)
    assert (first.shape, first.dtype) == (plain.shape, np.uint8)
    assert [np.array_equal(first, other) for other in (plain, again, second)] == [False, True, False]


def test_an_epoch_holds_each_photo_once_and_classes_weigh_alike(photos):
    uneven = replace(photos, train=photos.train[18:])
    feed = Feed(uneven, Recipe(augmentation=TURNS, balanced=True), SIZE, [], seed=1)
    _, truth, weights = feed.batch(54, step=2)
    assert np.bincount(truth).tolist() == [6, 24, 24]
    np.testing.assert_allclose(np.bincount(truth, weights), 18, rtol=1e-5)
    assert {view.kind for view in feed.val} == {CLEAN}


def test_another_split_or_model_on_the_backbone_computes_nothing(photos, monkeypatch):
    unreadable = tuple(replace(photo, file="absent") for photo in photos.test)
    train_head("mdcn", replace(photos, test=unreadable))
    monkeypatch.setattr(features, "keras_runner", None)
    swapped = replace(photos, train=photos.val, val=photos.train)
    plan = replace(make_plan("plantcity-densenet121"), recipe=Recipe())
    assert train_model(plan, swapped).card.provenance["val_accuracy"] > 90


def test_openvino_and_keras_fill_the_cache_alike_and_a_damaged_file_is_made_again(photos, monkeypatch):
    network, views = (
        build_network("densenet201plus", 3, Variant()),
        views_of(photos.test[:11], photos.classes),
    )
    stores = [features.Store(network, tensor) for tensor in network.thaw(3) + network.taps]
    features.fill(network, stores, views)
    expected = [store.read(views) for store in stores]
    for view in views:
        path = stores[0].path(view)
        path.write_bytes(path.read_bytes()[:-64] + np.full(32, 99, np.float16).tobytes())
    monkeypatch.setattr(inference, "WORTH_CONVERTING", 1)
    monkeypatch.setattr(keras.Model, "predict_on_batch", None)
    features.fill(network, stores, views)
    for store, values in zip(stores, expected, strict=True):
        np.testing.assert_allclose(store.read(views), values, rtol=2e-3, atol=1e-4)


def test_statistics_are_measured_without_dropout():
    norm = layers.BatchNormalization()
    model = keras.Sequential([keras.Input((2,)), layers.Dropout(0.5), norm])
    x = np.random.default_rng(0).normal(5, 2, (3, 500, 2)).astype("float32")
    stage.measure_norms(model, x)
    np.testing.assert_allclose(norm.get_weights()[2:], [x.mean((0, 1)), x.var((0, 1))], rtol=0.01)
    assert (norm.momentum, model.layers[0].rate) == (0.99, 0.5)


def test_a_stopped_run_resumes_to_the_same_model(photos, monkeypatch, tmp_path):
    monkeypatch.setenv("EDGELEAF_CACHE", str(tmp_path))  # other tests may leave checkpoints
    monkeypatch.setattr(stage, "SAVE_SECONDS", np.inf)  # so that no clock decides where it resumes
    plan, batch, asked = make_plan("plantcity-cnn", epochs=3, seed=5, **CNN), Feed.batch, []
    whole = train_model(plan, photos)

    def watched(feed, size, step):
        if size == CNN["batch"]:
            asked.append(step)
            if len(asked) == 8:
                raise KeyboardInterrupt
        return batch(feed, size, step)

    monkeypatch.setattr(Feed, "batch", watched)
    with pytest.raises(KeyboardInterrupt):
        train_model(plan, photos)
    resumed = train_model(plan, photos)
    assert asked[8] == 6  # the end of the second epoch
    assert resumed.history == whole.history
    for ours, theirs in zip(resumed.model.get_weights(), whole.model.get_weights(), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    assert not list(cache_folder("training").iterdir())


def test_a_stall_halves_the_rate_then_stops_on_the_best_weights(photos, monkeypatch):
    losses, seen = iter([1, 0.5, 0.6, 0.7, 0.8]), []

    def validate(callback):
        seen.append((float(callback.worker.optimizer.learning_rate), callback.model.get_weights()[-1]))
        return next(losses), 50.0

    monkeypatch.setattr(stage._Validator, "_validate", validate)
    monkeypatch.setattr(stage, "log", mock.Mock())
    plan = make_plan("mdcn", epochs=9, batch=24, patience=3, schedule="plateau", learning_rate=0.5)
    trained = train_model(plan, photos)
    assert [rate for rate, _ in seen] == [0.5, 0.5, 0.5, 0.5, 0.25]
    assert [check.at for check in trained.history if check.kept] == [1]
    stage.log.info.assert_called_with("Kept the weights of epoch %g", 1)
    np.testing.assert_array_equal(trained.model.get_weights()[-1], seen[1][1])


def test_divergence_is_explained(photos, monkeypatch):
    monkeypatch.setattr(keras.Model, "train_on_batch", lambda *_, **__: {"loss": float("nan")})
    with pytest.raises(EdgeleafError, match="lower --learning-rate"):
        train_model(make_plan("mdcn", epochs=1), photos)


def test_the_paper_recipe_trains_every_layer_in_mixed_precision_and_gives_float32(photos):
    before = build_network("mdcn", 3, Variant()).model
    plan = make_plan(
        "mdcn", recipe="paper", blocks="all", augment=True, epochs=2, batch=24, learning_rate=0.003
    )
    plan = replace(plan, recipe=replace(plan.recipe, stages=plan.recipe.stages[1:]))
    after = train_model(plan, photos, Devices(mixed=True)).model
    for name in "features.conv0", "features.norm0":
        assert not np.allclose(*(model.get_layer(name).get_weights()[0] for model in (before, after)))
    assert {layer.compute_dtype for layer in after.layers} == {"float32"}


def test_two_devices_share_each_batch(shallow, tiny_photos):
    command = [sys.executable, Path(__file__).with_name("several_devices.py"), shallow, tiny_photos]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    one, two, mixed, parts = json.loads(done.stdout)
    assert parts == [[0, 1], [2, 3]]
    assert (one["count"], two["count"], mixed["types"]) == (1, 2, ["float32"])
    assert one["losses"][-1] < one["losses"][1]
    assert two["losses"] == pytest.approx(one["losses"], rel=0.05)
    assert mixed["losses"] == pytest.approx(two["losses"], rel=0.02)
