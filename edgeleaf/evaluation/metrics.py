"""The figures of a paper's table. Rates are in percent, and None means undefined, as 0/0 is."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from edgeleaf_export import Array
from edgeleaf_export.validation.statistics import Z95


@dataclass(frozen=True)
class Metrics:
    """Of one class against the rest, or an average over the classes."""

    photos: int
    precision: float | None
    recall: float | None
    f1: float | None
    specificity: float | None
    npv: float | None
    fpr: float | None
    fnr: float | None
    fdr: float | None
    mcc: float | None  # -1 to 1
    auc: float | None  # 0 to 1


METRICS = [each.name for each in fields(Metrics)][1:]


@dataclass(frozen=True)
class Scores:
    accuracy: float
    accuracy_low: float  # Wilson's 95% interval
    accuracy_high: float
    loss: float  # cross-entropy
    mcc: float | None  # over all classes at once
    macro: Metrics
    weighted: Metrics
    classes: dict[str, Metrics]  # those that have photos or were answered
    confusion: list[list[int]]  # [truth][answer], in the order of `classes`


def scores(truth: Array, probabilities: Array, labels: Sequence[str]) -> Scores:
    photos = len(truth)
    shown, places = np.unique(np.concatenate([truth, probabilities.argmax(1)]), return_inverse=True)
    confusion = np.zeros((len(shown), len(shown)), int)
    np.add.at(confusion, (places[:photos], places[photos:]), 1)
    classes = {
        labels[index]: _one_class(confusion, at, _auc(truth == index, probabilities[:, index]))
        for at, index in enumerate(shown)
    }
    present = [each for each in classes.values() if each.photos]
    right = int(confusion.trace())
    given = np.maximum(probabilities[np.arange(photos), truth], np.finfo(float).eps)
    return Scores(
        100 * right / photos,
        *wilson(right, photos),
        loss=float(-np.log(given).mean()),
        mcc=_mcc(confusion),
        macro=_average(present, [1] * len(present)),
        weighted=_average(present, [each.photos for each in present]),
        classes=classes,
        confusion=confusion.tolist(),
    )


def wilson(right: int, photos: int) -> tuple[float, float]:
    centre = (right + Z95**2 / 2) / (photos + Z95**2)
    margin = Z95 * (right * (photos - right) / photos + Z95**2 / 4) ** 0.5 / (photos + Z95**2)
    return 100 * max(centre - margin, 0), 100 * min(centre + margin, 1)


def roc(positive: Array, score: Array) -> tuple[Array, Array]:
    """The false and the true positive rate at each distinct score, from 0 to 1."""
    order = np.argsort(-score)
    ends = np.flatnonzero(np.append(np.diff(score[order]), 1))  # tied scores make one step
    true = np.append(0, np.cumsum(positive[order])[ends])
    false = np.append(0, ends + 1) - true
    return false / false[-1], true / true[-1]


def _auc(positive: Array, score: Array) -> float | None:
    if positive.all() or not positive.any():
        return None
    false, true = roc(positive, score)
    return float(np.trapezoid(true, false))


def _one_class(confusion: Array, at: int, auc: float | None) -> Metrics:
    tp = int(confusion[at, at])
    fn, fp = int(confusion[at].sum()) - tp, int(confusion[:, at].sum()) - tp
    tn = int(confusion.sum()) - tp - fn - fp
    return Metrics(
        photos=tp + fn,
        precision=_share(tp, fp),
        recall=_share(tp, fn),
        f1=_share(2 * tp, fp + fn),
        specificity=_share(tn, fp),
        npv=_share(tn, fn),
        fpr=_share(fp, tn),
        fnr=_share(fn, tp),
        fdr=_share(fp, tp),
        mcc=_mcc(np.array([[tp, fn], [fp, tn]])),
        auc=auc,
    )


def _share(part: int, rest: int) -> float | None:
    return 100 * part / (part + rest) if part + rest else None


def _mcc(confusion: Array) -> float | None:
    truths, answers = confusion.sum(1, float), confusion.sum(0, float)
    total = truths.sum()
    spread = (total**2 - truths @ truths) * (total**2 - answers @ answers)
    return float((confusion.trace() * total - truths @ answers) / spread**0.5) if spread else None


def _average(classes: Sequence[Metrics], weights: Sequence[int]) -> Metrics:
    def mean(name: str) -> float | None:
        values = [getattr(each, name) for each in classes]
        known = [(value, weight) for value, weight in zip(values, weights, strict=True) if value is not None]
        return sum(v * w for v, w in known) / sum(w for _, w in known) if known else None

    return Metrics(sum(each.photos for each in classes), *map(mean, METRICS))
