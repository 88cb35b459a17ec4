"""The figures of a paper's table. Rates are in percent, and None means undefined, as 0/0 is."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, matthews_corrcoef, roc_auc_score

from edgeleaf_export import Array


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
    classes: dict[str, Metrics]  # those that have photos or were predicted
    confusion: list[list[int]]  # [true][predicted], in the order of `classes`


def scores(truth: Array, probabilities: Array, labels: Sequence[str]) -> Scores:
    probabilities = np.nan_to_num(probabilities)  # a broken engine or a diverged head still gets its score
    predicted = probabilities.argmax(1)
    shown = np.union1d(truth, predicted)
    classes = {
        labels[int(at)]: _one_class(truth == at, predicted == at, probabilities[:, at]) for at in shown
    }
    present = [each for each in classes.values() if each.photos]
    right = binomtest(int((truth == predicted).sum()), len(truth))
    low, high = right.proportion_ci(method="wilson")
    given = np.maximum(probabilities[np.arange(len(truth)), truth], np.finfo(float).eps)
    return Scores(
        accuracy=100 * right.k / right.n,
        accuracy_low=100 * float(low),
        accuracy_high=100 * float(high),
        loss=float(-np.log(given).mean()),
        mcc=_mcc(truth, predicted),
        macro=_average(present, [1] * len(present)),
        weighted=_average(present, [each.photos for each in present]),
        classes=classes,
        confusion=confusion_matrix(truth, predicted, labels=range(len(labels)))[
            np.ix_(shown, shown)
        ].tolist(),
    )


def _one_class(truth: Array, predicted: Array, score: Array) -> Metrics:
    (tn, fp), (fn, tp) = confusion_matrix(truth, predicted, labels=[False, True]).tolist()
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
        mcc=_mcc(truth, predicted),
        auc=float(roc_auc_score(truth, score)) if tp + fn and tn + fp else None,
    )


def _share(part: int, rest: int) -> float | None:
    return 100 * part / (part + rest) if part + rest else None


def _mcc(truth: Array, predicted: Array) -> float | None:
    """Where either holds only one class it is 0/0, which scikit-learn gives as 0."""
    varied = (truth != truth[0]).any() and (predicted != predicted[0]).any()
    return float(matthews_corrcoef(truth, predicted)) if varied else None


def _average(classes: Sequence[Metrics], weights: Sequence[int]) -> Metrics:
    def mean(name: str) -> float | None:
        values = [getattr(each, name) for each in classes]
        known = [(value, weight) for value, weight in zip(values, weights, strict=True) if value is not None]
        return sum(v * w for v, w in known) / sum(w for _, w in known) if known else None

    return Metrics(sum(each.photos for each in classes), *map(mean, METRICS))
