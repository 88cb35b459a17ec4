"""Make a confidence of 90% right nine times in ten."""

from dataclasses import replace

import numpy as np
import scipy.optimize
import scipy.special

from edgeleaf_export.ir import Array, Graph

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
    head = graph.output  # always a dense layer in float, with no activation
    return graph.replacing(
        {head.name: replace(head, weight=head.weight / temperature, bias=head.bias / temperature)}
    )


def calibration_error(confidence: Array, right: Array) -> float:
    """Expected calibration error: how far confidence is from accuracy, over equal bins of confidence."""
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))
