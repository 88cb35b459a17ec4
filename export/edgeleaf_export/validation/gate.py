"""The one gate: does a model stay within the accuracy budget of its reference?

Counting errors on a few hundred photos is mostly noise, so the drop is estimated from two smooth signs:

- The divergence needs no labels. A changed answer costs the gap between the reference's probabilities for the
  two answers, and the true drop cannot be much further from that than the share of answers that change.
- The labels give each photo a soft score from the true class's margin, which moves before the answer flips.

The first is the prior and the second the evidence. So a faithful model is judged on its divergence, and one
that was retrained, and differs more, on what the labels say.
"""

import dataclasses
import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtri

from edgeleaf_export.data.views import CLEAN, UNKNOWN
from edgeleaf_export.ir import Array
from edgeleaf_export.validation.statistics import softmax

MET = "met"
LIKELY_MET = "likely met: too few photos to prove it"
FAILED = "failed"

SOFTNESS = 0.5  # in the reference's logits: answers closer than this to a tie count in part
# Points allowed beyond the budget. One class, or one kind of degradation, rests on far fewer photos.
CLASS_ALLOWANCE = 4.0
FIELD_ALLOWANCE = 2.0


@dataclass(frozen=True)
class Trial:
    """Held-out views, and what the reference makes of each."""

    reference: Array  # logits [views, classes]
    truth: Array
    photo: Array  # which photo a view came from: views of one photo are not independent evidence
    kind: Array  # CLEAN, which takes in retakes, or a field condition


@dataclass(frozen=True)
class Estimate:
    """A drop and its standard error, in points."""

    points: float
    error: float

    def __str__(self) -> str:
        return f"{self.points:z.1f} ± {self.error:.1f}"

    def bound(self, errors: float) -> float:
        return self.points + errors * self.error


@dataclass(frozen=True)
class Condition:
    """Counted accuracies under one degradation, and on the same photos without it, in percent."""

    photos: int
    accuracy: float
    reference_accuracy: float
    unaltered_accuracy: float
    unaltered_reference_accuracy: float


@dataclass(frozen=True)
class Judgement:
    verdict: str
    cause: str  # why it failed, or why it is not safe to choose
    safe: bool  # within budget even after allowing for being the pick of several
    drop: Estimate
    changed: float  # percent of clean answers
    divergence: float  # mean total variation from the reference's probabilities, in percent
    classes: dict[str, Estimate]
    conditions: dict[str, Condition] = dataclasses.field(default_factory=dict, kw_only=True)
    field: dict[str, Estimate]  # the drop under each condition


def judge(trial: Trial, logits: Array, labels: tuple[str, ...], budget: float, tried: int = 1) -> Judgement:
    """`tried` is how many models these same photos have judged, counting this one."""
    logits = np.nan_to_num(logits, nan=0.0, neginf=-100.0)
    clean = trial.kind == CLEAN
    # A model that is only more or less confident than its reference has lost nothing.
    logits = logits * _lead(trial.reference[clean]) / max(_lead(logits[clean]), 1e-6)
    before, after = softmax(trial.reference), softmax(logits)
    answers = logits.argmax(1)
    changed = answers != trial.reference.argmax(1)
    divergence = np.abs(before - after).sum(1) / 2
    cost = before.max(1) - before[np.arange(len(answers)), answers]
    loss = _soft_score(trial.reference, trial.truth) - _soft_score(logits, trial.truth)

    def estimate(views: Array) -> Estimate:
        photos = np.unique(trial.photo[views], return_inverse=True)[1]
        count = int(photos.max()) + 1
        spread = (changed[views].mean() + divergence[views].mean() + 1 / count) / 4
        prior = Estimate(100 * float(cost[views].mean()), 100 * float(spread))
        if (trial.truth[views] == UNKNOWN).any():
            return prior
        each = np.bincount(photos, loss[views]) / np.bincount(photos)
        # One more photo that is wholly lost keeps a few agreeing photos from looking like proof.
        error = np.sqrt(each.var() / count + 1 / count**2)
        return _combine(prior, Estimate(100 * float(each.mean()), 100 * float(error)))

    # Drawn leaves belong to no class, so their answers are near ties that flip far more often than a photo's.
    labelled = bool((trial.truth != UNKNOWN).all())
    drop = estimate(clean)
    classes = {
        label: estimate(views)
        for index, label in enumerate(labels)
        if (views := clean & (trial.truth == index)).any()
    }
    field = {str(kind): estimate(trial.kind == kind) for kind in np.unique(trial.kind[~clean])}

    def fault(overall: float, slack: float) -> str:
        """The first limit that an estimate passes, after it is moved by so many standard errors."""
        for where, value, errors, allowance in _limits(drop, classes, field, overall, slack):
            limit = budget + (allowance or (0 if labelled else FIELD_ALLOWANCE))
            if not value.bound(errors) <= limit:
                return f"loses an estimated {value} points {where} (limit {limit:g})"
        return ""

    failure = fault(0, slack=1)
    # Picking flatters a model, even the first, which was picked for trying. Half of the variance is the
    # reference's own luck, which is the same for every model and so cannot be picked.
    doubt = failure or fault(_expected_best(tried + 1) * 0.5**0.5, slack=0)
    proven = labelled and not doubt and drop.bound(float(ndtri(1 - 0.05 / tried))) <= budget
    verdict = FAILED if failure else MET if proven else LIKELY_MET
    rates = (100 * float(values[clean].mean()) for values in (changed, divergence))
    conditions = {kind: _condition(trial, answers, kind) for kind in field}
    return Judgement(
        verdict, doubt, not doubt, drop, next(rates), next(rates), classes, field, conditions=conditions
    )


def _limits(
    drop: Estimate, classes: dict[str, Estimate], field: dict[str, Estimate], overall: float, slack: float
) -> list[tuple[str, Estimate, float, float]]:
    """Each estimate, the standard errors that it is moved by, and its allowance beyond the budget."""
    luck = _expected_best(len(classes))  # among many classes one always looks bad by chance
    return [
        ("overall", drop, overall, 0.0),
        *((f"on {name}", each, -luck - slack, CLASS_ALLOWANCE) for name, each in classes.items()),
        *((f"under {name}", each, -0.5 - slack, FIELD_ALLOWANCE) for name, each in field.items()),
    ]


def least_budget(judgement: Judgement) -> float:
    """The smallest budget, in tenths of a point, at which the model would not fail."""
    limits = _limits(judgement.drop, judgement.classes, judgement.field, 0, 1)
    return math.floor(10 * max(each.bound(errors) - more for _, each, errors, more in limits) + 1) / 10


def worst(judgements: list[Judgement]) -> Judgement:
    """A model's verdict is that of the engine on which it does worst."""
    return max(judgements, key=lambda one: (one.verdict == FAILED, not one.safe, one.drop.points))


def _condition(trial: Trial, answers: Array, kind: str) -> Condition:
    altered = np.flatnonzero(trial.kind == kind)
    photos, firsts = np.unique(trial.photo, return_index=True)  # a photo's first view is the unaltered one
    unaltered = firsts[np.searchsorted(photos, trial.photo[altered])]
    right = answers == trial.truth, trial.reference.argmax(1) == trial.truth
    return Condition(
        len(altered), *(100 * float(each[at].mean()) for at in (altered, unaltered) for each in right)
    )


def _expected_best(count: int) -> float:
    """By how many standard errors the most extreme of several estimates is typically off."""
    return float(ndtri(count / (count + 1)))


def _lead(logits: Array) -> float:
    top = np.sort(logits, axis=1)
    return float(np.median(top[:, -1] - top[:, -2]))


def _soft_score(logits: Array, truth: Array) -> Array:
    true = np.arange(logits.shape[1]) == truth[:, None]
    margin = np.where(true, logits, 0).sum(1) - np.where(true, -np.inf, logits).max(1)
    return np.asarray(expit(margin / SOFTNESS))


def _combine(first: Estimate, second: Estimate) -> Estimate:
    weights = np.array([first.error, second.error]) ** -2.0
    return Estimate(
        float(weights @ [first.points, second.points] / weights.sum()), float(weights.sum() ** -0.5)
    )
