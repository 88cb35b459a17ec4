"""Train a named model: its head first, then whatever else its plan asks for."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import keras

from edgeleaf.models.names import ENTRIES, HANDMADE
from edgeleaf.models.network import HEADS, Network, build_network
from edgeleaf.models.trained import Card, Trained
from edgeleaf.photos import PhotoSet
from edgeleaf.photos.fingerprints import FINGERPRINTS, train_fingerprints
from edgeleaf.training.features import Store, fill
from edgeleaf.training.feed import Feed
from edgeleaf.training.history import Check
from edgeleaf.training.settings import Plan, check_trainable, make_plan
from edgeleaf.training.stage import run_stage
from edgeleaf.training.start import solve_head
from edgeleaf_export.cache import cache_folder, entry
from edgeleaf_export.execution.devices import Devices, find_devices


@dataclass(frozen=True)
class Outcome:
    trained: Trained
    history: tuple[Check, ...]


def train_head(name: str, photos: PhotoSet) -> Trained:
    """The model's quick default."""
    return train_model(make_plan(name), photos).trained


def _delete(checkpoint: Path) -> None:
    checkpoint.unlink(missing_ok=True)  # the same run in another process may have ended first


def train_model(
    plan: Plan, photos: PhotoSet, devices: Devices | None = None, finished: Callable[[Path], None] = _delete
) -> Outcome:
    """`finished` is given each stage's checkpoint once the last stage has ended."""
    check_trainable(photos)
    if plan.name == HANDMADE:
        from edgeleaf.models.papers.dadensenet import train_dadensenet

        trained, history = train_dadensenet(photos, seed=plan.seed, paper=not plan.recipe.quick)
        return Outcome(trained, tuple(history))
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
    return Outcome(
        Trained(network.model, _card(network, plan, photos, history, seconds_per_epoch)), tuple(history)
    )


def _feeds(network: Network, plan: Plan, photos: PhotoSet) -> dict[int, Feed]:
    """A feed for each number of thawed blocks, with everything that they read computed."""
    recipe, feeds = plan.recipe, {}
    if recipe.solve:
        # A plain head gains less from copies than a pass through the whole backbone costs.
        plain = len(network.taps) == 1
        solving = replace(recipe, augmentation=None) if plain and recipe.stages else recipe
        feeds[0] = Feed(
            photos, solving, network.input, [Store(network, tap) for tap in network.taps], plan.seed
        )
    for stage in recipe.stages:
        tensors = network.thaw(stage.blocks)
        fresh = tensors[0] is network.model.input or (recipe.augmentation and not recipe.quick)
        stores = [] if fresh else [Store(network, tensor) for tensor in tensors]
        feeds[stage.blocks] = Feed(photos, recipe, network.input, stores, plan.seed)

    # Views that need the same tensors share one pass through the backbone.
    cached = [feed for feed in feeds.values() if feed.stores]
    readers: dict[Any, tuple[Feed, ...]] = {}
    for feed in cached:
        for view in feed.train + feed.val:
            readers[view] = (*readers.get(view, ()), feed)
    for group in dict.fromkeys(readers.values()):
        stores = list({store.folder: store for feed in group for store in feed.stores}.values())
        fill(network, stores, [view for view, each in readers.items() if each == group])
    return feeds


def _checkpoint(plan: Plan, photos: PhotoSet, devices: Devices, stage: int) -> Path:
    listed = [[(photo.label, photo.stamp) for photo in split] for split in (photos.train, photos.val)]
    # The plan names the backbone, whose weights are pinned in the source.
    return entry(cache_folder("training"), plan, listed, devices.mixed, devices.count, stage)


def _card(network: Network, plan: Plan, photos: PhotoSet, history: list[Check], per_epoch: float) -> Card:
    source, named = network.source, ENTRIES[plan.name]
    kept = [check for check in history if check.kept][-1]
    provenance = {
        "backbone": source.repository,
        FINGERPRINTS: train_fingerprints(photos),
        "train_photos": len(photos.train),
        "val_photos": len(photos.val),
        "val_accuracy": kept.val_accuracy,
        "val_loss": kept.val_loss,
        "seconds_per_epoch": round(per_epoch, 3),
        "seed": plan.seed,
        "recipe": asdict(plan.recipe),
        "options": {option: getattr(plan.variant, option) for option in named.options},
    }
    licence = "Under the terms of its training photos."
    if source.repository:
        trained = "Head and fine-tuning" if any(stage.blocks for stage in plan.recipe.stages) else "Head"
        licence = f"Backbone: {source.licence} ({source.repository}). {trained}: {licence.lower()}"
    architecture = named.architecture if plan.name in HEADS else source.architecture
    return Card(plan.name, architecture, photos.classes, network.input, licence, provenance)
