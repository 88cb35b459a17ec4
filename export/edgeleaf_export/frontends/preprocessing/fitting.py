"""A mean and deviation of a model's own, for one that no usual scale suits. Only its answers are used."""

import itertools
import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from edgeleaf_export.frontends.network import LUMA
from edgeleaf_export.frontends.preprocessing.racing import standard_errors
from edgeleaf_export.frontends.preprocessing.scales import CHANNELS, Preprocessing, Scale
from edgeleaf_export.frontends.preprocessing.trial import MAX_PHOTOS, Trial
from edgeleaf_export.ir import Array

log = logging.getLogger(__name__)

FEWEST = 24  # photos
# A fit must lead a usual scale in likelihood by so many standard errors, and get no fewer photos right. With
# GAIN more of them right, the smaller lead will do. Chosen on small CNNs for beans, tea and black gram.
ERRORS, GAIN, ERRORS_WITH_GAIN = 2.5, 0.03, 2.0
GOOD, POOR = 0.95, 0.8  # accuracies: one needs no search, and the other may be a false start for it
SEARCH_PHOTOS, SEARCH_STEPS = 64, 48
# A model with more multiply-adds gets one start and half the steps. Fewer photos would spoil the fit.
LIGHT = 1e9
# Brightness and two hues, which act more independently than the channels. A model minds its hues most.
DIRECTIONS = np.array([[1, 1, 1], [0.4, -0.4, 0], [0.25, 0.25, -0.5]])
TEMPERATURES = 2.0 ** np.arange(-4, 4, 0.125)  # of logits whose deviation is 1
FLOOR = 0.01  # added to a probability, so that a mislabelled photo cannot steer the search
MEAN_STEP, DEVIATION_STEP, REACH = 25.0, 0.35, 5  # in pixel values, in logarithms, and in such steps


def fitted(trial: Trial, usual: Preprocessing, channels: str | None) -> tuple[Preprocessing, bool]:
    """`usual` unless other numbers clearly beat it, and whether others did as well as those that are given.

    `channels` is their order, if that is known.
    """
    if len(trial.photos) < FEWEST or trial.right(usual).mean() > 1 - GAIN:
        return usual, False
    log.info("Fitting a mean and deviation of the model's own")
    light = trial.network.multiply_adds <= LIGHT
    steps, judged = (SEARCH_STEPS, MAX_PHOTOS) if light else (SEARCH_STEPS // 2, MAX_PHOTOS // 2)
    # Searched on the first photos and judged on the rest, since six numbers can flatter a few photos.
    count = min(SEARCH_PHOTOS, len(trial.photos) // 2)
    candidates = _statistics(trial, usual, [usual.channels] if trial.network.grey or channels else CHANNELS)
    own = max(candidates, key=lambda each: _scores(trial, each, FEWEST * 2).mean())
    best, tied = _better(trial, own, usual, slice(judged))
    if (right := trial.right(best, judged).mean()) <= GOOD:
        starts = dict.fromkeys([best] if right > POOR or not light else [best, candidates[0]])
        ends = [_search(trial, start, count, steps) for start in starts]
        found = max(ends, key=lambda each: _scores(trial, each, count).mean())
        best, tied_again = _better(trial, found, best, slice(count, judged))
        tied |= tied_again
    return best, tied and best == usual


def _statistics(trial: Trial, usual: Preprocessing, orders: Sequence[str]) -> list[Preprocessing]:
    """The photos' own mean, with their own deviation or with none."""
    return [
        replace(usual, scale=_scale(colours.mean(0), deviation), channels=order)
        for order in orders
        for colours in [_colours(trial, replace(usual, channels=order))]
        for deviation in (np.maximum(colours.std(0), 1), np.array([255]), np.array([1]))
    ]


def _colours(trial: Trial, preprocessing: Preprocessing) -> Array:
    colours = trial.colours(preprocessing)
    order = -1 if preprocessing.channels == "bgr" else 1
    return colours @ LUMA.T if trial.network.grey else colours[:, ::order]


def _search(trial: Trial, start: Preprocessing, count: int, most: int) -> Preprocessing:
    """Steps move the value that the photos' mean colour gets, and the contrast around it."""
    centre = _colours(trial, start).mean(0)
    gain, shift = (part[: len(centre)].astype(float) for part in start.arithmetic())

    def moved(steps: Array) -> Preprocessing:
        offset, contrast = steps.reshape(2, -1) @ DIRECTIONS[: len(centre), : len(centre)]
        deviation = np.exp(DEVIATION_STEP * contrast) / gain
        return replace(
            start,
            scale=_scale(centre - deviation * (gain * (centre + MEAN_STEP * offset) + shift), deviation),
        )

    numbers = itertools.count(1)

    def loss(steps: Array) -> float:
        if (number := next(numbers)) % (most // 4) == 0:
            log.info("  Step %d of %d", number, most)
        return -float(_scores(trial, moved(steps), count).mean())

    result = minimize(
        loss,
        np.zeros(2 * len(gain)),
        method="COBYQA",
        bounds=[(-REACH, REACH)] * 2 * len(gain),
        options={"maxfev": most, "final_tr_radius": 0.1},
    )
    return moved(result.x)


def _scale(mean: Array, deviation: Array) -> Scale:
    """Rounded, so that the printed options give the same package."""
    centre, spread = (tuple(float(f"{each:.4g}") for each in part) for part in (mean, deviation))
    return Scale("", centre, spread)


def _better(
    trial: Trial, new: Preprocessing, old: Preprocessing, photos: slice
) -> tuple[Preprocessing, bool]:
    """`old` unless `new` beats it in a paired test on these photos, and whether `new` does as well."""
    lead = standard_errors((_scores(trial, new, photos.stop) - _scores(trial, old, photos.stop))[photos])
    gain = (trial.right(new, photos.stop) - trial.right(old, photos.stop))[photos].mean()
    needed = ERRORS_WITH_GAIN if gain >= GAIN or not old.scale.name else ERRORS
    return new if gain >= 0 and lead >= needed else old, bool(lead >= 0 or gain >= 0)


def _scores(trial: Trial, preprocessing: Preprocessing, count: int) -> Array:
    """Each photo's log-likelihood at the best temperature, so that confidence alone earns nothing."""
    logits = trial.logits(preprocessing, count)
    logits = logits - logits.mean(1, keepdims=True)
    own = np.arange(len(logits)), trial.truth[:count]
    tried = (softmax(logits / (each * logits.std() + 1e-12), axis=1)[own] for each in TEMPERATURES)
    return np.asarray(max((np.log(each + FLOOR) for each in tried), key=np.mean))
