"""Make a confidence of 90% right nine times in ten."""

from dataclasses import replace

import numpy as np
import scipy.optimize
import scipy.special

from edgeleaf_export.graph import WEIGHTED, Array, Graph, affine

BINS = 15
PRIOR = 0.5  # the spread expected of the temperature's logarithm, which rules where photos are few
COLDEST, HOTTEST = 0.25, 10.0


def fit_temperature(logits: Array, truth: Array) -> float:
    """By likelihood, counting one error more than was seen: with none, any confidence would look too low."""
    count, classes = logits.shape
    if classes < 2:
        return 1.0
    right = truth[:, None] == np.arange(classes)
    rival = np.where(right, -np.inf, logits).argmax(1)

    def loss(log_temperature: float) -> float:
        surprise = -scipy.special.log_softmax(logits / np.exp(log_temperature), axis=1)
        unseen = surprise[np.arange(count), rival].mean()
        return float(surprise[right].sum() + unseen + (log_temperature / PRIOR) ** 2 / 2)

    best = scipy.optimize.minimize_scalar(loss, bounds=np.log([COLDEST, HOTTEST]), method="bounded")
    return round(float(np.exp(best.x)), 3)


def with_temperature(graph: Graph, temperature: float) -> Graph:
    last = graph.output
    if temperature == 1:
        return graph
    if last.op in WEIGHTED and not last.int8 and last.activation != "relu6":
        cooled = replace(last, weight=last.weight / temperature, bias=last.bias / temperature)
        return graph.replacing({last.name: cooled})
    ones = np.ones(graph.shapes[last.name][2])
    return graph.with_layers([*graph.layers, affine("temperature", last.name, ones / temperature, 0 * ones)])


def calibration_error(confidence: Array, right: Array) -> float:
    """Expected calibration error: how far confidence is from accuracy, over equal bins of confidence."""
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))
