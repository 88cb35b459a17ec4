from dataclasses import replace

import keras
import numpy as np
import pytest
from sklearn.metrics import multilabel_confusion_matrix

from edgeleaf.models.papers.dadensenet.choice import (
    CHOSEN,
    GENES,
    Choice,
    Examples,
    Trials,
    batches,
    objective,
)

POOL = 108


def test_genes_span_the_papers_ranges():
    least, most = (Choice.of(np.full(3 + 2 * POOL, bound)) for bound in GENES)
    assert (least.width, least.activation, least.epochs, *set(least.weights)) == (5, "linear", 5, 0.01)
    assert (most.width, most.activation, most.epochs, *set(most.weights)) == (255, "relu", 50, 0.99)


def test_the_selection_picks_standardises_and_weights():
    random = np.random.default_rng(0)
    genes, features = random.uniform(*GENES, 3 + 2 * POOL), random.normal(2, 3, (500, POOL))
    choice = Choice.of(genes)
    assert set(choice.features) == set(genes[3 : 3 + POOL].argsort()[-CHOSEN:])
    kernel, bias = choice.selection(features.mean(0), features.std(0))
    standard = (features - features.mean(0)) / features.std(0)
    assert features @ kernel + bias == pytest.approx(standard[:, choice.features] * choice.weights, abs=1e-5)


def test_the_objective_agrees_with_scikit_learn():
    truth, answers = np.random.default_rng(0).integers(0, 4, (2, 200))
    (tn, fp), (fn, tp) = multilabel_confusion_matrix(truth, answers).transpose(1, 2, 0)
    expected = 1 / np.mean(tp / (tp + fp)) + 1 / np.mean(tn / (tn + fn)) + np.mean(fp / (fp + tn))
    assert objective(truth, np.eye(4)[answers]) == pytest.approx(expected)
    right, constant, absent = (objective(truth, np.eye(8)[each]) for each in (truth, 0 * truth, truth + 4))
    assert right == 2 and 10 < constant < absent < np.inf


def test_a_subsample_keeps_rare_classes():
    truth = np.repeat([0, 1, 2], [100, 2, 50])
    some = Examples(truth[:, None], truth).some(12)
    assert np.bincount(some.truth).tolist() == [5, 2, 5] and (some.features[:, 0] == some.truth).all()


@pytest.mark.parametrize("count", [3, 32, 70])
def test_each_epoch_shows_every_photo(count):
    assert all(set(epoch) == set(range(count)) for epoch in batches(count, 3, seed=0).reshape(3, -1))


def test_a_trial_rewards_telling_features_and_forgets_earlier_trials():
    keras.utils.set_random_seed(0)
    truth = np.arange(400) % 2
    features = np.random.default_rng(0).normal(size=(400, POOL)).astype(np.float32)
    features[:, :20] += 2 * truth[:, None]
    trials = Trials(Examples(features[:200], truth[:200]), Examples(features[200:], truth[200:]), 2, 64, 0)
    telling = Choice(np.arange(CHOSEN), np.full(CHOSEN, 0.5), 32, "tanh", 15)
    noise = replace(telling, features=telling.features + 30)
    first = trials.cost(noise)
    assert trials.cost(telling) < 2.2 < 3 < first == trials.cost(noise)
    assert first not in (trials.cost(replace(noise, width=5)), trials.cost(replace(noise, activation="relu")))
