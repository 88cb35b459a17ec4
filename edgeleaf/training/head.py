"""Train a named model: its head first, then whatever else its plan asks for."""

import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

import keras

from edgeleaf.models.names import DADENSENET, ENTRIES
from edgeleaf.models.network import Network, build_network
from edgeleaf.models.papers.dadensenet.training import train_dadensenet
from edgeleaf.models.trained import Trained
from edgeleaf.photos import PhotoSet
from edgeleaf.training.card import card_of
from edgeleaf.training.checks import check_trainable
from edgeleaf.training.features import Store, fill
from edgeleaf.training.feed import Feed
from edgeleaf.training.plan import Plan, make_plan
from edgeleaf.training.stage import run_stage
from edgeleaf.training.start import solve_head
from edgeleaf_export.cache import cache_folder, entry
from edgeleaf_export.execution.devices import Devices, find_devices


def train_head(name: str, photos: PhotoSet) -> Trained:
    """The model's quick default."""
    return train_model(make_plan(name), photos)


def _delete(checkpoint: Path) -> None:
    checkpoint.unlink(missing_ok=True)  # the same run in another process may have ended first


def train_model(
    plan: Plan, photos: PhotoSet, devices: Devices | None = None, finished: Callable[[Path], None] = _delete
) -> Trained:
    """`finished` is given each stage's checkpoint once the last stage has ended."""
    check_trainable(photos)
    if plan.name == DADENSENET:
        return train_dadensenet(plan, photos)
    keras.utils.set_random_seed(plan.seed)
    network, recipe = build_network(plan.name, len(photos.classes), plan.variant), plan.recipe
    devices, began = devices or find_devices(), time.monotonic()
    feeds = _feeds(network, plan, photos)
    history = solve_head(network, feeds[0]) if recipe.solve else []
    seconds_per_epoch = time.monotonic() - began  # a solved head reads its photos once
    checkpoints = [_checkpoint(plan, photos, devices, place) for place in range(len(recipe.stages))]
    for stage, checkpoint in zip(recipe.stages, checkpoints, strict=True):
        feed, inputs = feeds[stage.blocks], network.thaw(stage.blocks)
        part = keras.Model(inputs if feed.stores else [network.model.input], network.model.output)
        progress = run_stage(part, stage, feed, devices, checkpoint)
        history += progress.history
        seconds_per_epoch = progress.seconds / progress.history[-1].at
    for checkpoint in checkpoints:
        finished(checkpoint)
    network.model.trainable = True
    recorded = asdict(recipe) | {"augmentation": getattr(recipe.augmentation, "name", recipe.augmentation)}
    options = {option: getattr(plan.variant, option) for option in ENTRIES[plan.name].options}
    card = card_of(plan, photos, network.input, history, seconds_per_epoch, recipe=recorded, options=options)
    return Trained(network.model, card, tuple(history))


def _feeds(network: Network, plan: Plan, photos: PhotoSet) -> dict[int, Feed]:
    """A feed for each number of thawed blocks, with everything that they read computed."""
    recipe, feeds = plan.recipe, {}
    if recipe.solve:
        # A plain head gains less from copies than a pass through the whole backbone costs.
        plain = len(network.taps) == 1
        solving = replace(recipe, augmentation=None) if plain and recipe.stages else recipe
        stores = [Store(network, tap) for tap in network.taps]
        feeds[0] = Feed(photos, solving, network.input, stores, plan.seed)
    for stage in recipe.stages:
        tensors = network.thaw(stage.blocks)
        fresh = tensors[0] is network.model.input or (recipe.augmentation and not recipe.quick)
        stores = [] if fresh else [Store(network, tensor) for tensor in tensors]
        feeds[stage.blocks] = Feed(photos, recipe, network.input, stores, plan.seed)

    # A feed with more copies has the others' views too, and those take one pass through the backbone.
    cached = {feed.copies: feed for feed in feeds.values() if feed.stores}
    for copies, feed in sorted(cached.items()):
        needed = {
            store.folder: store for each in feeds.values() if each.copies >= copies for store in each.stores
        }
        fill(network, list(needed.values()), feed.train + feed.val)
    return feeds


def _checkpoint(plan: Plan, photos: PhotoSet, devices: Devices, stage: int) -> Path:
    listed = [[(photo.label, photo.stamp) for photo in split] for split in (photos.train, photos.val)]
    # The plan names the backbone, whose weights are pinned in the source.
    return entry(cache_folder("training"), plan, listed, devices.mixed, devices.count, stage)
