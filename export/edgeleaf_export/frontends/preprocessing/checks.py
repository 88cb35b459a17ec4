"""Whether a model works on the photos, before any time goes into compressing it."""

from collections.abc import Sequence

import numpy as np

from edgeleaf_export.data import Sample, View, balanced, over
from edgeleaf_export.execution.teacher import Teacher
from edgeleaf_export.frontends.preprocessing.discovery import Finder, Finding
from edgeleaf_export.frontends.preprocessing.racing import best_outputs
from edgeleaf_export.frontends.preprocessing.scales import Preprocessing
from edgeleaf_export.frontends.preprocessing.trial import PER_CLASS, SURVEY, Trial
from edgeleaf_export.ir import Array
from edgeleaf_runtime.errors import InputError

SOUND = 0.85  # above this accuracy, no other preprocessing is searched for another order of the labels
# Labels are in another order if so many of their photos go from mostly wrong to mostly right.
MOVED_PHOTOS, RIGHT_BEFORE, RIGHT_AFTER = 6, 0.3, 0.7
BETTER_ORDER = 0.1  # the accuracy that an order must gain, if it needs another preprocessing too
ABOVE_CHANCE, ERRORS = 0.05, 2.5
USEFUL = 0.2  # of the way from chance to every photo right (Cohen's kappa): the least that is exported
REORDER = "List them so, one a line, and give that file as --labels."
FEWEST = 12  # validation photos that can condemn a model
SUITS = 0.8  # the mean recall below which photos are not those that a ready-made model is for


def checked_finding(finder: Finder, trial: Trial, labels: Sequence[str]) -> Finding:
    """The causes are ruled out from the most specific, since each also shows the later ones' signs."""
    found = finder.on_photos(trial)
    if several := len(trial.classes) > 1:
        right = trial.right(found.preprocessing).mean()
        found = finder.refitted(trial, found)
        if right < SOUND:  # a fit can make up for part of a wrong order, so it excuses none that beats it
            other = finder.on_photos(trial, any_order=True).preprocessing
            at_least = max(right + BETTER_ORDER, trial.right(found.preprocessing).mean())
            _check_order(*_survey(trial, other), labels, _tried(other), at_least)
    best = found.preprocessing
    logits, truth = _survey(trial, best)
    if several:
        _check_order(logits, truth, labels, _tried(best))
    advice = (
        "Check that the file holds the trained weights, that these are its classes in its order, and its "
        "--scale, or --mean and --std."
    )
    _check_above_chance(logits, truth, labels, _tried(best), advice)
    expected = finder.expected
    if overruled := tuple(each for each in best.unlike(expected) if each in finder.overrides.aspects):
        raise InputError(
            f"With {expected.options(overruled)} the model gets {trial.right(expected).mean():.0%} of the "
            f"training photos tried right, and with {best.options(best.unlike(expected))} it gets "
            f"{trial.right(best).mean():.0%}. State that instead, or leave the option out."
        )
    if found.doubt:
        raise InputError(found.doubt)
    return found


def check_reference(model: Teacher, train: Sequence[Sample], val: Sequence[Sample]) -> None:
    """For every source. Validation photos come first, as a model can learn any training photos by heart."""
    labels = model.labels
    pools = {"validation photos": val} if len(val) >= FEWEST else {}
    if len(val) < SURVEY and train:
        pools["training photos"] = train
    advice = "Check that these photos are of its crop and in the right folders, or train a model on more."
    for tried, pool in pools.items():
        logits, truth = _answers(model, pool)
        if len(np.unique(truth)) > 1:
            _check_order(logits, truth, labels, tried, remedy="Check the class folders' names.")
        _check_above_chance(logits, truth, labels, tried, advice, USEFUL)


def suits(model: Teacher, samples: Sequence[Sample]) -> bool:
    """Whether a ready-made model knows these photos' classes, even if their folders' names are swapped."""
    logits, truth = _answers(model, samples)
    classes, outputs = np.unique(truth), best_outputs(logits, truth)
    wanted = outputs if set(outputs[classes]) == set(classes) else np.arange(len(model.labels))
    return bool(
        np.mean([np.mean(logits[truth == each].argmax(1) == wanted[each]) for each in classes]) >= SUITS
    )


def _answers(model: Teacher, samples: Sequence[Sample]) -> tuple[Array, Array]:
    chosen = balanced(samples, max(SURVEY, PER_CLASS * len({each.truth for each in samples})))
    logits = over([View(each) for each in chosen], model.input, model.logits)
    return np.nan_to_num(logits, posinf=0, neginf=0), np.array([each.truth for each in chosen])


def _tried(preprocessing: Preprocessing) -> str:
    return f"training photos (with {preprocessing.options()})"


def _survey(trial: Trial, preprocessing: Preprocessing) -> tuple[Array, Array]:
    count = max(SURVEY, PER_CLASS * len(trial.classes))
    return trial.logits(preprocessing, count), trial.truth[:count]


def _check_order(
    logits: Array, truth: Array, labels: Sequence[str], tried: str, at_least: float = 0, remedy: str = REORDER
) -> None:
    outputs = best_outputs(logits, truth)
    before, after = (logits.argmax(1) == wanted for wanted in (truth, outputs[truth]))
    moved = outputs[truth] != truth
    if moved.sum() < MOVED_PHOTOS or after.mean() < at_least:
        return
    # One class that is taken for another, which has no photos, may only look like it.
    unproven = len(np.unique(truth[moved])) < 2 and before.mean() > RIGHT_BEFORE
    if unproven or before[moved].mean() > RIGHT_BEFORE or after[moved].mean() < RIGHT_AFTER:
        return
    order = ", ".join(labels[index] for index in np.argsort(outputs))
    guessed = " The places of labels without photos are guesses." if len(set(truth)) < len(labels) - 1 else ""
    raise InputError(
        f"The labels seem to be in another order than the model's outputs. It is right on "
        f"{before.mean():.0%} of {len(truth)} {tried}, and on {after.mean():.0%} in this order: "
        f"{order}.{guessed} {remedy}"
    )


def _check_above_chance(
    logits: Array, truth: Array, labels: Sequence[str], tried: str, advice: str, kappa: float | None = None
) -> None:
    """By `kappa` of the way to every photo right, or else by more than luck explains."""
    answers = logits.argmax(1)
    right, chance = np.mean(answers == truth), 1 / len(labels)
    if len(np.unique(truth)) > 1:  # what the same answers would get if they were shuffled
        chance = max(chance, float(np.mean(answers[:, None] == truth)))
    luck = max(ABOVE_CHANCE, ERRORS * (chance * (1 - chance) / len(truth)) ** 0.5)
    if right - chance >= (kappa * (1 - chance) if kappa else min(luck, (1 - chance) / 2)) and right > 0:
        return
    if len(set(answers)) == 1:
        raise InputError(
            f"The model answers {labels[answers[0]]} for every one of {len(truth)} {tried}. {advice}"
        )
    raise InputError(
        f"The model is right on {right:.0%} of {len(truth)} {tried}, which is little or no better than "
        f"chance ({chance:.0%}). {advice}"
    )
