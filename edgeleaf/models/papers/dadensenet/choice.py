"""What HZKHO chooses, and the quick trial that scores a choice."""

import logging
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from edgeleaf.evaluation.metrics import scores
from edgeleaf.models.papers.dadensenet.network import dilated_densenet
from edgeleaf.models.papers.dadensenet.swarms import minimise
from edgeleaf_export import Array

log = logging.getLogger(__name__)

CHOSEN = 50
WIDTHS, EPOCHS, WEIGHTS = (5, 255), (5, 50), (0.01, 0.99)
ACTIVATIONS = ("linear", "sigmoid", "tanh", "relu")
GENES = (1.0, 100.0)  # equation 5 adds about 1 to a gene, which on this scale is a nudge
QUIET = 0.05  # the least deviation that a feature is divided by: int8 cannot keep a near-silent one
BATCH, TRIAL_RATE = 32, 0.01
REPORT_EVERY = 50  # trials


@dataclass(frozen=True)
class Examples:
    features: Array
    truth: Array

    def some(self, most: int) -> Examples:
        """As many of each class as of the others, while a class lasts."""
        order = np.random.default_rng(0).permutation(len(self.truth))
        turn = np.empty(len(order))
        for label in np.unique(self.truth):
            members = order[self.truth[order] == label]
            turn[members] = np.arange(len(members))
        kept = turn.argsort(kind="stable")[:most]
        return Examples(self.features[kept], self.truth[kept])


@dataclass(frozen=True)
class Choice:
    features: Array  # indices, ascending
    weights: Array
    width: int
    activation: str
    epochs: int

    @classmethod
    def of(cls, genes: Array) -> Choice:
        """From three settings, then a priority for each feature, then a weight for each."""
        (width, activation, epochs), rest = np.split(np.interp(genes, GENES, (0, 1)), [3])
        priorities, weights = np.split(rest, 2)
        features = np.sort(np.argsort(-priorities, kind="stable")[:CHOSEN])
        return cls(
            features,
            np.interp(weights[features], (0, 1), WEIGHTS),
            _whole(width, *WIDTHS),
            ACTIVATIONS[_whole(activation, 0, len(ACTIVATIONS) - 1)],
            _whole(epochs, *EPOCHS),
        )

    def selection(self, mean: Array, deviation: Array) -> tuple[Array, Array]:
        """The kernel and bias that pick the features, standardise them and weight them."""
        kernel = np.diag(1 / np.maximum(deviation, QUIET))[:, self.features] * self.weights
        return kernel.astype(np.float32), (-mean @ kernel).astype(np.float32)


def _whole(share: float, low: int, high: int) -> int:
    return min(high, low + int(share * (high - low + 1)))


def objective(truth: Array, probabilities: Array) -> float:
    """1/precision + 1/NPV + FPR, each averaged over the classes in `truth`. The best is 2."""
    classes = scores(truth, probabilities, list(map(str, range(probabilities.shape[1])))).classes.values()
    # A class that is never answered counts as 0, or ignoring a hard class would pay.
    rates = [(each.precision or 0, each.npv or 0, each.fpr or 0) for each in classes if each.photos]
    precision, npv, fpr = np.mean(rates, axis=0) / 100
    return float(1 / max(precision, 1e-3) + 1 / max(npv, 1e-3) + fpr)


def batches(count: int, epochs: int, seed: int) -> Array:
    """Shuffled indices, [steps, BATCH]. Every batch is full, so that a step is traced once."""
    random = np.random.default_rng(seed)
    shape = (-(-count // BATCH), BATCH)
    return np.concatenate([np.resize(random.permutation(count), shape) for _ in range(epochs)])


class Trials:
    """Trains the DenseNet afresh for each choice, from the same weights and on the same batches.

    Tracing a model takes longer than a trial, so one model holds every width and activation behind a mask.
    """

    def __init__(self, train: Examples, val: Examples, classes: int, photos: int, seed: int) -> None:
        self._moments = train.features.mean(0), train.features.std(0)
        self._train, self._val, self._seed = train.some(photos), val, seed
        selected, mask = keras.Input((CHOSEN,)), keras.Input((len(ACTIVATIONS), WIDTHS[1]))

        def hidden(x: Any) -> Any:
            x = layers.Dense(WIDTHS[1])(x)
            return ops.sum(ops.stack([layers.Activation(name)(x) for name in ACTIVATIONS], 1) * mask, 1)

        self._model = model = keras.Model([selected, mask], dilated_densenet(selected, hidden, classes))
        model.compile(keras.optimizers.Adam(TRIAL_RATE), "sparse_categorical_crossentropy")
        model.optimizer.build(model.trainable_variables)
        self._start = [(each, each.numpy()) for each in (*model.weights, *model.optimizer.variables)]

    def cost(self, choice: Choice) -> float:
        kernel, bias = choice.selection(*self._moments)
        mask = np.zeros((len(ACTIVATIONS), WIDTHS[1]), np.float32)
        mask[ACTIVATIONS.index(choice.activation), : choice.width] = 1

        def inputs(features: Array) -> list[Array]:
            return [features @ kernel + bias, np.tile(mask, (len(features), 1, 1))]

        for variable, value in self._start:
            variable.assign(value)
        for batch in batches(len(self._train.truth), choice.epochs, self._seed):
            self._model.train_on_batch(inputs(self._train.features[batch]), self._train.truth[batch])
        return objective(self._val.truth, self._model.predict_on_batch(inputs(self._val.features)))

    def search(self, budget: int, seed: int, method: str = "hzkho") -> tuple[Choice, float]:
        costs: list[float] = []

        def cost(genes: Array) -> float:
            costs.append(self.cost(Choice.of(genes)))
            if len(costs) % REPORT_EVERY == 0:
                log.info("    trial %d of %d, best objective %.3f", len(costs), budget, min(costs))
            return costs[-1]

        low, high = (np.full(3 + 2 * self._val.features.shape[1], bound) for bound in GENES)
        found = minimise(cost, low, high, method, budget, seed)
        return Choice.of(found.position), found.cost
