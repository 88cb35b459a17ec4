"""Probabilities, and the counted accuracy drop with its interval."""

from dataclasses import dataclass

import numpy as np
import scipy  # loads scipy.special only when it is used
from numpy.typing import ArrayLike

from edgeleaf_export.ir import Array

Z95 = 1.96


@dataclass(frozen=True)
class Drop:
    """In percentage points; positive means worse than the reference."""

    points: float
    low: float
    high: float


def softmax(logits: Array) -> Array:
    result: Array = scipy.special.softmax(logits, axis=-1)
    return result


def paired_drop(reference_right: ArrayLike, right: ArrayLike) -> Drop:
    """The drop on the same photos, with Bonett and Price's 95% interval for paired proportions.

    It counts one extra photo each way, so it stays open when the two models agree on every photo.
    """
    before, after = np.asarray(reference_right, bool), np.asarray(right, bool)
    lost, won, count = int((before & ~after).sum()), int((after & ~before).sum()), len(before)
    worse, better = (lost + 1) / (count + 2), (won + 1) / (count + 2)
    centre = worse - better
    margin = Z95 * ((worse + better - centre**2) / (count + 2)) ** 0.5
    return Drop(100 * (lost - won) / count, 100 * max(centre - margin, -1), 100 * min(centre + margin, 1))
