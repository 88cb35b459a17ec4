"""Candidate preprocessings on the same photos, with more photos only for those that are still close."""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import linear_sum_assignment

from edgeleaf_export.frontends.preprocessing.hints import misfit
from edgeleaf_export.frontends.preprocessing.scales import Preprocessing
from edgeleaf_export.frontends.preprocessing.trial import PER_CLASS, Trial
from edgeleaf_export.ir import Array

FIRST_ROUND = 12
# Standard errors behind the leader. A candidate is looked at after every round, so leaving early takes more.
BEATEN_EARLY, BEATEN = 2.5, 1.645
UNSEEN = 0.3  # of one photo's score, added to the error: photos that all agree do not show that all would
BLOWN, FLAT = 100.0, 0.02  # in logits: the gap to the runner-up, and the spread from photo to photo
ODD = 0.05  # the handicap of a candidate that drives the model so, or misfits its first layer
ONE_CLASS = 0.25  # the lead that counts for nothing, as a model that is stuck on the one class has it too


def scores(logits: Array, truth: Array) -> Array:
    """Each photo from 0 for wrong to 1 for right, smoothly. Multiplying the logits changes nothing."""
    own = np.arange(logits.shape[1]) == truth[:, None]
    margin = logits[own] - np.where(own, -np.inf, logits).max(1)
    result: Array = 0.5 + 0.5 * np.tanh(2 * margin / (_usual_gap(logits) + 1e-12))
    return result


def _usual_gap(logits: Array) -> float:
    return float(np.median(np.diff(np.sort(logits)[:, -2:])))


def best_outputs(logits: Array, truth: Array) -> Array:
    """For each label, the output that its photos go to, such that no two share one."""
    votes = 0.5 * np.eye(logits.shape[1])  # half a photo for staying put
    np.add.at(votes, (truth, logits.argmax(1)), 1)
    outputs: Array = linear_sum_assignment(votes, maximize=True)[1]
    return outputs


def race(
    trial: Trial, head_starts: Mapping[Preprocessing, float], most: int, any_order: bool = False
) -> dict[Preprocessing, float]:
    """The best candidate, then those not beaten on `most` photos, and how many errors each is behind.

    `any_order` lets each candidate read the labels in the order that suits it.
    """
    count = max(FIRST_ROUND, any_order * PER_CLASS * len(trial.classes))
    behind, alone = dict.fromkeys(head_starts, 0.0), len(trial.classes) == 1

    def score(candidate: Preprocessing) -> Array:
        logits, truth = trial.logits(candidate, count), trial.truth[:count]
        spread = (logits - logits.mean(1, keepdims=True)).std(0).max()
        odd = _usual_gap(logits) > BLOWN or spread < FLAT or misfit(trial.network.graph, candidate)
        marks = scores(logits, best_outputs(logits, truth)[truth] if any_order else truth)
        return marks + (head_starts[candidate] - odd * (ODD + 2 * ONE_CLASS * alone))

    while len(behind) > 1:
        last = count >= min(most, len(trial.photos))
        marks = {each: score(each) for each in behind}
        leader, *others = sorted(marks, key=lambda each: -marks[each].mean())
        behind = {leader: 0.0}
        for candidate in others:
            errors = standard_errors(marks[leader] - marks[candidate] - ONE_CLASS * alone)
            if errors < (BEATEN if last else BEATEN_EARLY):
                behind[candidate] = errors
        if last:
            break
        count *= 2
    return behind


def standard_errors(lead: Array) -> float:
    """The mean lead, in standard errors."""
    return float(lead.mean() / np.hypot(lead.std() / len(lead) ** 0.5, UNSEEN / len(lead)))
