"""Whether a user's model works on their photos, before any time goes into compressing it."""

from collections.abc import Sequence

import numpy as np

from edgeleaf.exporting.own_model.conventions import Convention
from edgeleaf.exporting.own_model.finding import SURVEY, Finder, accuracy
from edgeleaf.exporting.own_model.racing import PER_CLASS, best_outputs
from edgeleaf.exporting.own_model.trial import Trial
from edgeleaf_export.graph import Array
from edgeleaf_runtime.errors import InputError

SOUND = 0.85  # above this accuracy, no other convention is searched for another order of the labels
# Labels are in another order if so many of their photos go from mostly wrong to mostly right.
MOVED_PHOTOS, RIGHT_BEFORE, RIGHT_AFTER = 6, 0.3, 0.7
BETTER_ORDER = 0.1  # the accuracy that an order must gain, if it needs another convention too
ABOVE_CHANCE, ERRORS = 0.05, 2.5


def checked_convention(finder: Finder, trial: Trial, labels: Sequence[str]) -> Convention:
    """The causes are ruled out from the most specific, since each also shows the later ones' signs."""
    found = finder.on_photos(trial)
    best = found.convention
    if len(trial.classes) > 1:
        if (right := accuracy(trial, best)) < SOUND:
            other = finder.on_photos(trial, any_order=True).convention
            _check_order(trial, other, labels, at_least=right + BETTER_ORDER)
        _check_order(trial, best, labels, at_least=0)
    _check_better_than_chance(trial, best, labels)
    expected = finder.expected
    if overruled := tuple(each for each in best.unlike(expected) if each in finder.stated.aspects):
        raise InputError(
            f"With {expected.options(overruled)} the model gets {accuracy(trial, expected):.0%} of the "
            f"training photos tried right, and with {best.options(best.unlike(expected))} it gets "
            f"{accuracy(trial, best):.0%}. State that instead, or leave the option out."
        )
    if found.doubt:
        raise InputError(found.doubt)
    return best


def _survey(trial: Trial, convention: Convention) -> tuple[Array, Array]:
    count = max(SURVEY, PER_CLASS * len(trial.classes))
    return trial.logits(convention, count), trial.truth[:count]


def _check_order(trial: Trial, convention: Convention, labels: Sequence[str], at_least: float) -> None:
    logits, truth = _survey(trial, convention)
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
    guessed = (
        " The places of labels without photos are guesses." if len(trial.classes) < len(labels) - 1 else ""
    )
    raise InputError(
        f"The labels seem to be in another order than the model's outputs. It gets {before.mean():.0%} of "
        f"{len(truth)} training photos right (with {convention.options()}), and {after.mean():.0%} in this "
        f"order: {order}.{guessed} List them so, one a line, and give that file as --labels."
    )


def _check_better_than_chance(trial: Trial, convention: Convention, labels: Sequence[str]) -> None:
    logits, truth = _survey(trial, convention)
    answers = logits.argmax(1)
    right, chance = np.mean(answers == truth), 1 / len(labels)
    if several := len(trial.classes) > 1:  # what the same answers would get if they were shuffled
        chance = max(chance, float(np.mean(answers[:, None] == truth)))
    needed = max(ABOVE_CHANCE, ERRORS * (chance * (1 - chance) / len(truth)) ** 0.5)
    if right - chance >= min(needed, (1 - chance) / 2) and right > 0:
        return
    if len(set(answers)) == 1:
        fault = f"answers {labels[answers[0]]} for every one of {len(truth)} training photos"
    else:
        fault = (
            f"gets {right:.0%} of {len(truth)} training photos right, no better than chance ({chance:.0%})"
        )
    tried = ", the best of the conventions tried" if several else ""
    raise InputError(
        f"The model {fault}, with {convention.options()}{tried}. Check that the file holds the trained "
        "weights, that these are its classes in its order, and its --scale, or --mean and --std."
    )
