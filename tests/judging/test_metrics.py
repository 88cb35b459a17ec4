import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk

from edgeleaf.evaluation.metrics import scores

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def same(ours, theirs):
    assert np.isnan(theirs) if ours is None else ours == pytest.approx(theirs, abs=1e-9)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(2, 5), st.integers(1, 60), st.integers(0, 2))
def test_every_figure_agrees_with_scikit_learn(seed, classes, photos, without_photos):
    random = np.random.default_rng(seed)
    truth = random.integers(0, max(1, classes - without_photos), photos)
    weights = random.integers(1, 4, (photos, classes)) + np.eye(classes)[truth]  # so that scores tie
    probabilities = weights / weights.sum(1, keepdims=True)
    said, present = probabilities.argmax(1), np.unique(truth)
    found = scores(truth, probabilities, [str(index) for index in range(classes)])

    same(found.accuracy, 100 * sk.accuracy_score(truth, said))
    same(found.loss, sk.log_loss(truth, probabilities, labels=range(classes)))
    same(found.mcc or 0, sk.matthews_corrcoef(truth, said))
    assert found.confusion == sk.confusion_matrix(truth, said).tolist()
    for average in "macro", "weighted":
        expected = sk.precision_recall_fscore_support(
            truth, said, labels=present, average=average, zero_division=np.nan
        )
        for name, value in zip(("precision", "recall", "f1"), expected, strict=False):
            same(getattr(getattr(found, average), name), 100 * value)
        if len(present) == classes > 2:
            auc = sk.roc_auc_score(truth, probabilities, multi_class="ovr", average=average)
            same(getattr(found, average).auc, auc)
    for label, each in found.classes.items():
        real, called, score = truth == int(label), said == int(label), probabilities[:, int(label)]
        (npv, precision), (specificity, recall), (_, f1), (_, support) = sk.precision_recall_fscore_support(
            real, called, labels=[False, True], zero_division=np.nan
        )
        rates = {"precision": precision, "recall": recall, "f1": f1, "specificity": specificity, "npv": npv}
        for name, value in {**rates, "fpr": 1 - specificity, "fnr": 1 - recall, "fdr": 1 - precision}.items():
            same(getattr(each, name), 100 * value)
        assert each.photos == support
        same(each.mcc or 0, sk.matthews_corrcoef(real, called))
        if 0 < support < photos:
            same(each.auc, sk.roc_auc_score(real, score))
        else:
            assert (each.auc, each.mcc) == (None, None)


@pytest.mark.parametrize(("right", "photos"), [(0, 1), (5, 5), (120, 128), (3, 1000)])
def test_the_interval_is_wilsons(right, photos):
    found = scores(np.zeros(photos, int), np.eye(2)[(np.arange(photos) >= right).astype(int)], "ab")
    z = 1.96
    centre, margin = right + z**2 / 2, z * (right * (photos - right) / photos + z**2 / 4) ** 0.5
    expected = [100 * (centre + side * margin) / (photos + z**2) for side in (-1, 1)]
    assert [found.accuracy_low, found.accuracy_high] == pytest.approx(expected, abs=0.01)


def test_outputs_that_are_not_numbers_still_get_a_score():
    found = scores(np.array([0, 1]), np.full((2, 2), np.nan), "ab")
    assert (found.accuracy, found.mcc, found.macro.auc) == (50, None, 0.5)
