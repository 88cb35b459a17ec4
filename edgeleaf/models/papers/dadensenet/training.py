"""The whole of A-DADensenet's training: threshold, features, search, classifier."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import keras
from keras import layers

from edgeleaf.models.papers.dadensenet import swarms
from edgeleaf.models.papers.dadensenet.choice import Choice, Trials, batches
from edgeleaf.models.papers.dadensenet.features import NAMES, Pool, choose_threshold, feature_pool
from edgeleaf.models.papers.dadensenet.network import dilated_densenet, weighted_selection
from edgeleaf.models.trained import Trained
from edgeleaf.photos import PhotoSet
from edgeleaf.training.card import card_of
from edgeleaf.training.plan import Plan
from edgeleaf.training.solving import score
from edgeleaf.training.stage import LOSS, Curves, Progress
from edgeleaf_export import Array
from edgeleaf_export.execution.training import fit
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


def train_dadensenet(plan: Plan, photos: PhotoSet) -> Trained:
    """A model from a segmented photo and its handcrafted features to probabilities."""
    recipe = RECIPES["quick" if plan.recipe.quick else "paper"]
    size, pool, trials = prepare_search(photos, recipe, plan.seed)
    log.info("Choosing features and settings with HZKHO")
    choice, cost = trials.search(recipe.trials, plan.seed)
    log.info("Training the DenseNet: %d %s units, %d epochs", choice.width, choice.activation, choice.epochs)
    probabilities, progress = classify(pool, choice, len(photos.classes), plan.seed)
    chosen = {
        "threshold": size.threshold,
        "features": {NAMES[i]: float(w) for i, w in zip(choice.features, choice.weights, strict=True)},
        "width": choice.width,
        "activation": choice.activation,
        "epochs": choice.epochs,
        "objective": cost,
        "trials": recipe.trials,
    }
    card = card_of(plan, photos, size, progress.history, progress.seconds / choice.epochs, hzkho=chosen)
    return Trained(keras.Model(pool.inputs, probabilities), card, tuple(progress.history))


def prepare_search(photos: PhotoSet, recipe: Recipe, seed: int) -> tuple[Resize, Pool, Trials]:
    keras.utils.set_random_seed(seed)
    size, classes = Resize(recipe.side, recipe.side), len(photos.classes)
    size = replace(size, threshold=choose_threshold(photos.train, size, seed))
    log.info("Segmenting at threshold %d", size.threshold)
    pool = feature_pool(photos, size, recipe.block_epochs, seed)
    judges = pool.val.some(recipe.judging_photos)
    return size, pool, Trials(pool.train, judges, classes, recipe.trial_photos * classes, seed)


def classify(pool: Pool, choice: Choice, classes: int, seed: int) -> tuple[Any, Progress]:
    """Train the chosen classifier on every photo. Gives its output tensor, and how each epoch ended."""
    train = pool.train
    kernel, bias = choice.selection(train.features.mean(0), train.features.std(0))
    selected = weighted_selection(pool.output, kernel, bias)
    hidden = layers.Dense(choice.width, activation=choice.activation, name="hidden")
    probabilities = dilated_densenet(selected, hidden, classes)
    model, order = keras.Model(pool.output, probabilities), batches(len(train.truth), choice.epochs, seed)

    def batch(step: int) -> tuple[Array, Array]:
        chosen = order[step % len(order)]
        return train.features[chosen], train.truth[chosen]

    def validate() -> tuple[float, float]:
        return score(model.predict(pool.val.features, batch_size=512, verbose=0), pool.val.truth)

    curves = Curves("classifier", len(order), len(order) // choice.epochs, validate)
    fit(model, LOSS, batch, len(order), RATE, callback=curves)
    curves.progress.keep(-1)  # HZKHO has chosen the number of epochs
    return probabilities, curves.progress
