"""A mean and deviation of a model's own, for one that no usual scale suits. Only its answers are used."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from edgeleaf_export.frontends.network import LUMA
from edgeleaf_export.frontends.preprocessing.racing import standard_errors
from edgeleaf_export.frontends.preprocessing.scales import CHANNELS, Preprocessing, Scale
from edgeleaf_export.frontends.preprocessing.trial import Trial
from edgeleaf_export.ir import Array

FEWEST = 24  # photos
# A fit must get this share more of the photos right than a usual scale, and lead by so many standard errors.
# Chosen on two small CNNs, each rewritten for ten normalisations.
GAIN, ERRORS = 0.03, 2.0
GOOD, POOR = 0.95, 0.8  # accuracies: one needs no search, and the other may be a false start for it
SEARCH_PHOTOS, SEARCH_STEPS = 64, 48
# Brightness and two hues, which act more independently than the channels. A model minds its hues most.
DIRECTIONS = np.array([[1, 1, 1], [0.4, -0.4, 0], [0.25, 0.25, -0.5]])
TEMPERATURES = 2.0 ** np.arange(-4, 4, 0.125)  # of logits whose deviation is 1
FLOOR = 0.01  # added to a probability, so that a mislabelled photo cannot steer the search
MEAN_STEP, DEVIATION_STEP, REACH = 25.0, 0.35, 5  # in pixel values, in logarithms, and in such steps


def fitted(trial: Trial, usual: Preprocessing, grey: bool, channels: str | None) -> Preprocessing:
    """`usual`, unless other numbers clearly beat it. `channels` is their order, if that is known."""
    everything = len(trial.photos)
    if everything < FEWEST or trial.right(usual, FEWEST * 4).mean() > 1 - GAIN:
        return usual
    candidates = _statistics(trial, usual, grey, [usual.channels] if grey or channels else CHANNELS)
    own = max(candidates, key=lambda each: _scores(trial, each, FEWEST * 2).mean())
    best = own if _beats(trial, own, usual, 0, GAIN) else usual
    if (right := trial.right(best, everything).mean()) > GOOD:
        return best
    # Searched on the first photos and judged on the rest, since six numbers can flatter a few photos.
    count = min(SEARCH_PHOTOS, everything // 2)
    starts = dict.fromkeys([best] if right > POOR else [best, candidates[0]])
    ends = [_search(trial, start, grey, count) for start in starts]
    found = max(ends, key=lambda each: _scores(trial, each, count).mean())
    return found if _beats(trial, found, best, count, GAIN * (best == usual)) else best


def _statistics(trial: Trial, usual: Preprocessing, grey: bool, orders: Sequence[str]) -> list[Preprocessing]:
    """The photos' own mean, with their own deviation or with none."""
    return [
        replace(usual, scale=_scale(colours.mean(0), deviation), channels=order)
        for order in orders
        for colours in [_colours(trial, replace(usual, channels=order), grey)]
        for deviation in (np.maximum(colours.std(0), 1), np.array([255]), np.array([1]))
    ]


def _colours(trial: Trial, preprocessing: Preprocessing, grey: bool) -> Array:
    colours = trial.colours(preprocessing)
    return colours @ LUMA.T if grey else colours[:, :: -1 if preprocessing.channels == "bgr" else 1]


def _search(trial: Trial, start: Preprocessing, grey: bool, count: int) -> Preprocessing:
    """Steps move the value that the photos' mean colour gets, and the contrast around it."""
    centre = _colours(trial, start, grey).mean(0)
    gain, shift = (part[: len(centre)].astype(float) for part in start.arithmetic())

    def moved(steps: Array) -> Preprocessing:
        offset, contrast = steps.reshape(2, -1) @ DIRECTIONS[: len(centre), : len(centre)]
        deviation = np.exp(DEVIATION_STEP * contrast) / gain
        return replace(
            start,
            scale=_scale(centre - deviation * (gain * (centre + MEAN_STEP * offset) + shift), deviation),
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
    right = (trial.right(new, count) - trial.right(old, count))[skipped:]
    return bool(right.mean() >= gain) and standard_errors(lead) >= ERRORS


def _scores(trial: Trial, preprocessing: Preprocessing, count: int) -> Array:
    """Each photo's log-likelihood at the best temperature, so that confidence alone earns nothing."""
    logits = trial.logits(preprocessing, count)
    logits = logits - logits.mean(1, keepdims=True)
    own = np.arange(len(logits)), trial.truth[:count]
    tried = (softmax(logits / (each * logits.std() + 1e-12), axis=1)[own] for each in TEMPERATURES)
    return np.asarray(max((np.log(each + FLOOR) for each in tried), key=np.mean))
