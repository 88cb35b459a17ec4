"""The whole of A-DADensenet's training: threshold, features, search, classifier."""

import logging
import time
from dataclasses import dataclass, replace
from typing import Any

import keras
import numpy as np
from keras import layers

from edgeleaf.models.names import ENTRIES, HANDMADE
from edgeleaf.models.papers.dadensenet import swarms
from edgeleaf.models.papers.dadensenet.choice import Choice, Examples, Trials, batches
from edgeleaf.models.papers.dadensenet.features import NAMES, VGG, Pool, feature_pool
from edgeleaf.models.papers.dadensenet.network import dilated_densenet, weighted_selection
from edgeleaf.models.papers.dadensenet.threshold import choose_threshold
from edgeleaf.models.trained import Card, Trained
from edgeleaf.photos import PhotoSet
from edgeleaf.photos.fingerprints import FINGERPRINTS, train_fingerprints
from edgeleaf.training.history import Check
from edgeleaf.training.settings import check_trainable
from edgeleaf.training.solving import score
from edgeleaf_export import Array
from edgeleaf_export.execution.training import Callback, fit
from edgeleaf_runtime.manifest import Resize

log = logging.getLogger(__name__)

RATE = 0.003


@dataclass(frozen=True)
class Recipe:
    side: int
    block_epochs: int
    trial_photos: int  # of each class, to train on in a trial
    judging_photos: int  # the most validation photos that score a trial
    trials: int = swarms.BUDGET


RECIPES = {"quick": Recipe(128, 10, 8, 1024), "paper": Recipe(224, 30, 64, 4096)}


def train(photos: PhotoSet, recipe: Recipe, seed: int) -> tuple[Trained, list[Check]]:
    size, pool, trials = prepare_search(photos, recipe, seed)
    log.info("Choosing features and settings with HZKHO")
    choice, cost = trials.search(recipe.trials, seed)
    log.info("Training the DenseNet: %d %s units, %d epochs", choice.width, choice.activation, choice.epochs)
    start = time.perf_counter()
    probabilities, history = classify(pool, choice, len(photos.classes), seed)
    provenance = {
        "backbone": VGG.repository,
        FINGERPRINTS: train_fingerprints(photos),
        "train_photos": len(photos.train),
        "val_photos": len(photos.val),
        "val_accuracy": history[-1].val_accuracy,
        "seconds_per_epoch": (time.perf_counter() - start) / choice.epochs,
        "seed": seed,
        "hzkho": {
            "threshold": size.threshold,
            "features": {NAMES[i]: float(w) for i, w in zip(choice.features, choice.weights, strict=True)},
            "width": choice.width,
            "activation": choice.activation,
            "epochs": choice.epochs,
            "objective": cost,
            "trials": recipe.trials,
        },
    }
    licence = f"Backbone: {VGG.licence} ({VGG.repository}). The rest: under the terms of its training photos."
    card = Card(HANDMADE, ENTRIES[HANDMADE].architecture, photos.classes, size, licence, provenance)
    return Trained(keras.Model(pool.inputs, probabilities), card), history


def prepare_search(photos: PhotoSet, recipe: Recipe, seed: int) -> tuple[Resize, Pool, Trials]:
    check_trainable(photos)
    keras.utils.set_random_seed(seed)
    size, classes = Resize(recipe.side, recipe.side), len(photos.classes)
    size = replace(size, threshold=choose_threshold(photos.train, size, seed))
    log.info("Segmenting at threshold %d", size.threshold)
    pool = feature_pool(photos, size, recipe.block_epochs, seed)
    judges = pool.val.some(recipe.judging_photos)
    return size, pool, Trials(pool.train, judges, classes, recipe.trial_photos * classes, seed)


def classify(pool: Pool, choice: Choice, classes: int, seed: int) -> tuple[Any, list[Check]]:
    """Train the chosen classifier on every photo. Gives its output tensor, and how each epoch ended."""
    train = pool.train
    selected = weighted_selection(
        pool.output, *choice.selection(train.features.mean(0), train.features.std(0))
    )
    hidden = layers.Dense(choice.width, activation=choice.activation, name="hidden")
    probabilities = dilated_densenet(selected, hidden, classes)
    model, order = keras.Model(pool.output, probabilities), batches(len(train.truth), choice.epochs, seed)

    def batch(step: int) -> tuple[Array, Array]:
        chosen = order[step % len(order)]
        return train.features[chosen], train.truth[chosen]

    curves = _Curves(model, pool.val, len(order), choice.epochs)
    fit(model, "sparse_categorical_crossentropy", batch, len(order), RATE, callback=curves)
    return probabilities, curves.history


class _Curves(Callback):
    """HZKHO has chosen the number of epochs, so the last one's weights are kept."""

    metrics = ("sparse_categorical_accuracy",)

    def __init__(self, model: Any, val: Examples, steps: int, epochs: int) -> None:
        super().__init__(steps)
        self.model, self.val, self.per_epoch = model, val, steps // epochs
        self.recent: list[tuple[float, float]] = []
        self.history: list[Check] = []

    def stops_after(self, step: int, figures: dict[str, float]) -> bool:
        self.recent.append((figures["loss"], 100 * figures[self.metrics[0]]))
        if step % self.per_epoch == 0:
            loss, accuracy = np.mean(self.recent[-self.per_epoch :], axis=0).tolist()
            val = score(self.model.predict(self.val.features, batch_size=512, verbose=0), self.val.truth)
            epoch, last = step / self.per_epoch, step == self.steps
            self.history.append(Check("classifier", epoch, loss, accuracy, *val, kept=last))
        return super().stops_after(step, figures)
