"""A mean and deviation of a model's own, for one that no usual scale suits. Only its answers are used."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from edgeleaf_export import Array
from edgeleaf_export.frontends.onnx.model import LUMA
from edgeleaf_export.frontends.preprocessing.racing import BEATEN_EARLY, standard_errors
from edgeleaf_export.frontends.preprocessing.scales import CHANNELS, Preprocessing, Scale
from edgeleaf_export.frontends.preprocessing.trial import Trial

FEWEST = 24  # photos
# The share of the photos that a fit must gain on a usual scale: their own statistics see no label, and a
# search sees some. Chosen on two small CNNs, each rewritten for ten normalisations.
STATISTICS_GAIN, SEARCH_GAIN = 0.03, 0.05
SEARCH_PHOTOS, SEARCH_STEPS = 64, 48
TEMPERATURES = 2.0 ** np.arange(-4, 4, 0.125)  # of logits whose deviation is 1
FLOOR = 0.01  # added to a probability, so that a mislabelled photo cannot steer the search
MEAN_STEP, DEVIATION_STEP, REACH = 25.0, 0.35, 5  # in pixel values, in logarithms, and in such steps


def fitted(trial: Trial, usual: Preprocessing, grey: bool, channels: str | None) -> Preprocessing:
    """`usual`, unless other numbers clearly beat it. `channels` is their order, if that is known."""
    everything = len(trial.photos)
    if everything < FEWEST or _right(trial, usual, FEWEST * 4).mean() > 1 - STATISTICS_GAIN:
        return usual
    orders = [usual.channels] if grey or channels else CHANNELS
    own = max(
        _statistics(trial, usual, grey, orders), key=lambda each: _scores(trial, each, FEWEST * 2).mean()
    )
    best = own if _beats(trial, own, usual, 0, STATISTICS_GAIN) else usual
    if _right(trial, best, everything).mean() > 1 - SEARCH_GAIN:
        return best
    # Searched on the first photos and judged on the rest, since six numbers can flatter a few photos.
    count = min(SEARCH_PHOTOS, everything // 2)
    found = _search(trial, max(usual, own, key=lambda each: _scores(trial, each, count).mean()), grey, count)
    return found if _beats(trial, found, best, count, SEARCH_GAIN * (best == usual)) else best


def _statistics(trial: Trial, usual: Preprocessing, grey: bool, orders: Sequence[str]) -> list[Preprocessing]:
    """The photos' own mean, with their own deviation or with none."""
    colours = trial.colours(usual) @ (LUMA.T if grey else np.eye(3))
    return [
        replace(usual, scale=_scale(values.mean(0), deviation), channels=order)
        for order in orders
        for values in [colours[:, ::-1] if order == "bgr" else colours]
        for deviation in (np.maximum(values.std(0), 1), np.array([255]), np.array([1]))
    ]


def _search(trial: Trial, start: Preprocessing, grey: bool, count: int) -> Preprocessing:
    gain, shift = (part[: 1 if grey else 3].astype(float) for part in start.arithmetic())

    def moved(steps: Array) -> Preprocessing:
        mean, deviation = np.split(steps, 2)
        return replace(
            start, scale=_scale(MEAN_STEP * mean - shift / gain, np.exp(DEVIATION_STEP * deviation) / gain)
        )

    result = minimize(
        lambda steps: -_scores(trial, moved(steps), count).mean(),
        np.zeros(2 * len(gain)),
        method="COBYQA",
        bounds=[(-REACH, REACH)] * 2 * len(gain),
        options={"maxfev": SEARCH_STEPS, "final_tr_radius": 0.1},
    )
    return moved(result.x)


def _scale(mean: Array, deviation: Array) -> Scale:
    """Rounded, so that the printed options give the same package."""
    return Scale("", *(tuple(float(f"{each:.4g}") for each in part) for part in (mean, deviation)))


def _beats(trial: Trial, new: Preprocessing, old: Preprocessing, skipped: int, gain: float) -> bool:
    count = len(trial.photos)
    lead = (_scores(trial, new, count) - _scores(trial, old, count))[skipped:]
    right = (_right(trial, new, count) - _right(trial, old, count))[skipped:]
    return bool(right.mean() >= gain) and standard_errors(lead) >= BEATEN_EARLY


def _scores(trial: Trial, convention: Preprocessing, count: int) -> Array:
    """Each photo's log-likelihood at the best temperature, so that confidence alone earns nothing."""
    logits = trial.logits(convention, count)
    logits = logits - logits.mean(1, keepdims=True)
    own = np.arange(len(logits)), trial.truth[:count]
    tried = (softmax(logits / (each * logits.std() + 1e-12), axis=1)[own] for each in TEMPERATURES)
    return np.asarray(max((np.log(each + FLOOR) for each in tried), key=np.mean))


def _right(trial: Trial, convention: Preprocessing, count: int) -> Array:
    return np.asarray(trial.logits(convention, count).argmax(1) == trial.truth[:count], float)
