"""From a model's outputs to an answer, which may be unsure. docs/package-format.md gives the same rules."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from edgeleaf_runtime.manifest import Thresholds
from edgeleaf_runtime.photo import Pixels

FOREIGN = "not a leaf that this model knows"
DARK = "too dark"
BLURRED = "too blurred"
BETWEEN = "between classes"
REASONS = (FOREIGN, DARK, BLURRED, BETWEEN)

LINES = 8  # every eighth row and column is enough to judge a photo by
BLANK = 9  # a mean squared change over four pixels up to this is only grain, or a gradient of light
NEGATIONS = {"un", "non", "not", "no", "semi", "less", "partly", "partially", "almost", "nearly"}
CONVINCING = 0.8  # a diseased leaf this sure outweighs any number of healthy ones


@dataclass(frozen=True)
class Prediction:
    label: str
    confidence: float
    probabilities: dict[str, float]
    unsure: bool
    reason: str | None = None  # why it is unsure: one of REASONS
    familiarity: float | None = None  # 0 to 1, where the model has that output
    # For a plant: the other classes, but for healthy ones, that a leaf is sure of; and the photos not used.
    also: list[str] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)  # reason -> photos


def is_healthy(label: str) -> bool:
    """Whether the label says so. One that does not may still be a healthy class, as "grape leaf" is."""
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", label).lower())
    return "healthy" in words and not NEGATIONS.intersection(words[: words.index("healthy")][-1:])


def brightness(pixels: Pixels) -> int:
    """The green level that a twentieth of the pixels reach, so that a leaf on black is not dark."""
    green = pixels[::LINES, ::LINES, 1].ravel()
    rank = len(green) * 19 // 20
    return int(np.partition(green, rank)[rank])


def sharpness(pixels: Pixels) -> float:
    """Along rows, change over one pixel against change over four: 1/16 in a blur, 1 in noise or a blank."""
    rows = pixels[::LINES, :, 1]
    step, flat = len(rows), rows.astype(np.float32, order="F").ravel("F")  # numpy is quickest in 1-D
    near, far = flat[step:] - flat[:-step], flat[4 * step :] - flat[: -4 * step]
    change = float(far.dot(far))
    return 1.0 if change <= BLANK * len(far) else (float(near.dot(near)) + 1) / (change + 1)


def fault_in(pixels: Pixels, familiarity: float | None, limits: Thresholds | None) -> str | None:
    """Why the photo cannot be trusted, whatever class the model gives it."""
    if limits is None:
        return None
    sharp = sharpness(pixels)
    foreign = sharp > limits.noise_above or (familiarity is not None and familiarity < limits.foreign_below)
    # A dark photo is unfamiliar too, so most photos are spared the other checks.
    if not foreign and sharp >= limits.blurred_below and (familiarity or 0) > limits.look_up_to:
        return None
    if brightness(pixels) < limits.dark_below:
        return DARK
    if min(sharp, sharpness(pixels.swapaxes(0, 1))) < limits.blurred_below:  # a shake blurs only one way
        return BLURRED
    return FOREIGN if foreign else None


def answer(
    labels: Sequence[str],
    probabilities: list[float],
    familiarity: float | None,
    fault: str | None,
    limits: Thresholds | None,
) -> Prediction:
    confidence = max(probabilities)
    least = limits.between_below if limits else Thresholds.between_below
    reason = fault or (BETWEEN if confidence < least else None)
    label = labels[probabilities.index(confidence)]
    return Prediction(label, confidence, dict(zip(labels, probabilities)), bool(reason), reason, familiarity)


def combine(leaves: Sequence[Prediction], limits: Thresholds | None) -> Prediction:
    """One answer for a plant: a mean, since a product would take its leaves for independent evidence."""
    used = [leaf for leaf in leaves if leaf.reason in (None, BETWEEN)]
    reasons = [leaf.reason for leaf in leaves]
    left_out = {fault: reasons.count(fault) for fault in (FOREIGN, DARK, BLURRED) if fault in reasons}
    fault = max(left_out, key=reasons.count) if 2 * len(used) < len(leaves) else None
    suspect = [leaf for leaf in used if not leaf.unsure and not is_healthy(leaf.label)]
    if any(leaf.confidence >= CONVINCING for leaf in suspect):  # a sick plant has healthy leaves too
        used = [leaf for leaf in used if not is_healthy(leaf.label)]
    used = used or list(leaves)
    labels = list(leaves[0].probabilities)
    mean = [sum(leaf.probabilities[label] for leaf in used) / len(used) for label in labels]
    # The likeliest class may be a healthy one under another name, so it never outvotes these.
    others = {leaf.label for leaf in suspect} - {labels[mean.index(max(mean))]}
    known = [leaf.familiarity for leaf in used if leaf.familiarity is not None]
    familiarity = sum(known) / len(known) if known else None
    plant = answer(labels, mean, familiarity, fault or (BETWEEN if others else None), limits)
    return replace(plant, also=[label for label in labels if label in others], left_out=left_out)
