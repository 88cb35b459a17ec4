"""Run one model over the photos, and score it."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgeleaf.evaluation.metrics import scores
from edgeleaf.evaluation.results import Evaluated, Mistake
from edgeleaf.evaluation.subjects import Answer, Subject
from edgeleaf.photos import Photo
from edgeleaf.photos.samples import samples_of
from edgeleaf_export import Array
from edgeleaf_export.validation.statistics import paired_drop
from edgeleaf_export.wording import count, some
from edgeleaf_runtime import InputError
from edgeleaf_runtime.parallel import in_order, usable_cores

log = logging.getLogger(__name__)
PROGRESS = 2000  # photos between lines


@dataclass(frozen=True)
class Run:
    """A model's scores, with the answers behind them."""

    evaluated: Evaluated
    labels: tuple[str, ...]
    truth: Array
    probabilities: Array


def truth_of(photos: Sequence[Photo], model: str, labels: Sequence[str]) -> Array:
    try:
        samples = samples_of(photos, sorted({photo.label for photo in photos}), labels)
    except InputError as error:
        raise InputError(f"{model}: {error}") from error
    return np.array([each.truth for each in samples])


def run(model: str, subject: Subject, photos: Sequence[Photo], truth: Array, first: Run | None) -> Run:
    def timed(photo: Photo) -> tuple[Answer, float]:
        data, start = photo.read(), time.perf_counter()
        return subject.answer(data), time.perf_counter() - start

    log.info("Scoring %s on %s", model, count(len(photos), "photo"))
    answers, seconds = [], []
    for answer, took in in_order(timed, photos, usable_cores()):
        answers.append(answer)
        seconds.append(took)
        if len(answers) % PROGRESS == 0:
            log.info("%d of %d", len(answers), len(photos))
    probabilities, labels = np.stack([each.probabilities for each in answers]), subject.labels
    if not np.isfinite(probabilities).all():
        raise InputError(f"{model} outputs NaN or infinity. Check that its weights are finite.")
    said = probabilities.argmax(1)
    mistakes = [
        Mistake(photos[at].name, labels[truth[at]], labels[said[at]], float(probabilities[at, said[at]]))
        for at in np.flatnonzero(said != truth).tolist()
    ]
    evaluated = Evaluated(
        model=model,
        runs_as=subject.runs_as,
        scores=scores(truth, probabilities, labels),
        drop=paired_drop(first.probabilities.argmax(1) == first.truth, said == truth) if first else None,
        unsure=100 * sum(bool(each.reason) for each in answers) / len(answers) if subject.rejects else None,
        seconds_per_epoch=subject.seconds_per_epoch,
        seconds_per_photo=float(np.median(seconds)),
        mistakes=sorted(mistakes, key=lambda each: -each.confidence),
    )
    return Run(evaluated, labels, truth, probabilities)


def coverage_notes(done: Run) -> list[str]:
    """Where the averages leave something out."""
    classes, notes = done.evaluated.scores.classes, []
    if absent := [label for label in done.labels if label not in classes or not classes[label].photos]:
        notes.append(f"There are no photos of {some(absent)}, so the averages cover the other classes.")
    if unsaid := [label for label, each in classes.items() if each.precision is None]:
        notes.append(
            f"{done.evaluated.model} never predicted {some(unsaid)}. Precision, FDR and MCC are undefined "
            "there, and their averages leave those classes out."
        )
    return notes
