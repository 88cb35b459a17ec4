"""A softmax on fixed features. The problem is convex, so it is solved outright."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from edgeleaf.training.history import SOLVED, Check
from edgeleaf_export import Array

INVERSE_PENALTIES = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0)


@dataclass(frozen=True)
class Solution:
    kernel: Array
    bias: Array
    history: list[Check]


def score(probabilities: Array, truth: Array) -> tuple[float, float]:
    """The loss, and the accuracy in percent."""
    right = np.maximum(probabilities[np.arange(len(truth)), truth], np.finfo(np.float32).eps)
    return -float(np.log(right).mean()), 100 * float((probabilities.argmax(1) == truth).mean())


def solve_softmax(
    train: Array, train_truth: Array, val: Array, val_truth: Array, weights: Array | None = None
) -> Solution:
    """The kernel and bias with the least validation loss."""
    # One scale for all features: scaling each would amplify the near-silent ones, which int8 cannot keep.
    mean, spread = train.mean(0), float(train.std(0).mean()) or 1.0
    train, val = (train - mean) / spread, (val - mean) / spread
    solver, fits, history = LogisticRegression(max_iter=300, warm_start=True), [], []
    for inverse_penalty in INVERSE_PENALTIES:
        solver.set_params(C=inverse_penalty).fit(train, train_truth, weights)
        on_train = score(solver.predict_proba(train), train_truth)
        on_val = score(solver.predict_proba(val), val_truth)
        history.append(Check(SOLVED, inverse_penalty, *on_train, *on_val))
        fits.append((solver.coef_.T / spread, solver.intercept_.copy()))
    best = int(np.argmin([check.val_loss for check in history]))
    (kernel, bias), history[best] = fits[best], replace(history[best], kept=True)
    if kernel.shape[1] == 1:  # two classes come as one logit
        kernel, bias = kernel * [-0.5, 0.5], bias * [-0.5, 0.5]
    return Solution(kernel.astype(np.float32), (bias - mean @ kernel).astype(np.float32), history)
