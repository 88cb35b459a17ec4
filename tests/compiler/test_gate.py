import numpy as np
import pytest

from edgeleaf_export.validation.gate import CLEAN, FAILED, LIKELY_MET, MET, UNKNOWN, Trial, judge
from edgeleaf_export.validation.statistics import paired_drop

LABELS = tuple("abc")


def trial(count, seed=0, kinds=(CLEAN,)):
    """A calibrated reference that is right about 94% of the time."""
    random = np.random.default_rng(seed)
    truth = random.integers(3, size=count)
    logits = 2.6 * (2.6 * np.eye(3)[truth] + random.normal(size=(count, 3)))
    return Trial(logits, truth, np.arange(count), np.resize(kinds, count)), random


def failures(noise):
    """How many of 200 sets of 133 photos the gate fails, and how many a count of errors would."""
    gate = counted = 0
    for each, random in (trial(133, seed) for seed in range(200)):
        logits = each.reference + random.normal(0, noise, (133, 3))
        gate += judge(each, logits, LABELS, 1).verdict == FAILED
        counted += (
            paired_drop(each.reference.argmax(1) == each.truth, logits.argmax(1) == each.truth).points > 1
        )
    return gate, counted


def test_a_faithful_model_fails_far_less_often_than_by_counting_errors():
    gate, counted = failures(noise=0.5)  # the true drop is about a third of a point
    assert gate < counted / 2


def test_a_real_loss_passes_far_less_often_than_by_counting_errors():
    gate, counted = failures(noise=1.4)  # about three points
    assert 200 - gate < 0.6 * (200 - counted)


def test_proof_takes_enough_photos():
    few, many = trial(15)[0], trial(600)[0]
    assert judge(few, few.reference, LABELS, 1).verdict == LIKELY_MET
    assert judge(many, many.reference, LABELS, 1).verdict == MET


def test_confidence_alone_is_no_loss():
    each, _ = trial(600)
    assert judge(each, each.reference / 5, LABELS, 1).drop.points == pytest.approx(0, abs=1e-6)


def test_a_better_model_passes_though_it_differs():
    each, random = trial(400)
    better = 3.4 * np.eye(3)[each.truth] + random.normal(size=(400, 3))
    judgement = judge(each, better, LABELS, 1, tried=3)
    assert judgement.changed > 4
    assert judgement.safe


def test_the_pick_of_many_needs_a_wider_margin():
    each, random = trial(300)
    logits = each.reference + random.normal(0, 0.6, (300, 3))
    budget = judge(each, logits, LABELS, 1).drop.bound(0.6)
    assert judge(each, logits, LABELS, budget, tried=1).safe
    assert not judge(each, logits, LABELS, budget, tried=8).safe


def test_losing_a_rare_class_fails():
    each, _ = trial(4000)
    keep = (each.truth < 2) | (np.arange(4000) < 60)
    each = Trial(each.reference[keep], each.truth[keep], each.photo[keep], each.kind[keep])
    judgement = judge(each, each.reference - [0, 0, 50], LABELS, 1)
    assert judgement.drop.points < 1
    assert judgement.verdict == FAILED
    assert "on c" in judgement.cause


def test_a_model_that_works_only_in_the_lab_fails():
    each, random = trial(600, kinds=(CLEAN, CLEAN, "blur"))
    logits = each.reference + (each.kind == "blur")[:, None] * random.normal(0, 4, (600, 3))
    judgement = judge(each, logits, LABELS, 1)
    assert judgement.verdict == FAILED
    assert "under blur" in judgement.cause


@pytest.mark.parametrize("value", [np.nan, 0.0])
def test_outputs_that_say_nothing_fail(value):
    each, _ = trial(200)
    assert judge(each, np.full((200, 3), value), LABELS, 1).verdict == FAILED


def test_with_no_labels_nothing_is_proven_and_divergence_still_fails():
    each, random = trial(500)
    each = Trial(each.reference, np.full(500, UNKNOWN), each.photo, each.kind)
    assert judge(each, each.reference, LABELS, 1).verdict == LIKELY_MET
    assert judge(each, each.reference + random.normal(0, 3, (500, 3)), LABELS, 1).verdict == FAILED


def test_the_paired_interval_covers_the_true_drop():
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        outcome = random.choice(3, 133, p=[0.96, 0.03, 0.01])
        drop = paired_drop(outcome != 2, outcome != 1)
        assert drop.points == pytest.approx(100 * ((outcome == 1).mean() - (outcome == 2).mean()))
        covered += drop.low <= 2 <= drop.high
    assert covered >= 0.94 * 400


def test_a_condition_that_fools_both_models_shows_in_the_accuracy_though_nothing_drops():
    truth = np.arange(20) % 2
    logits = 6 * np.eye(2)[np.concatenate([truth, 1 - truth[:4], truth[4:10]])]
    photo, kind = np.arange(30) % 20, np.array([CLEAN] * 20 + ["blur"] * 10)
    found = judge(Trial(logits, truth[photo], photo, kind), logits, ("a", "b"), 1.0)
    blur = found.conditions["blur"]
    assert (blur.photos, blur.accuracy, blur.reference_accuracy, blur.unaltered_accuracy) == (10, 60, 60, 100)
    assert found.field["blur"].points == 0
