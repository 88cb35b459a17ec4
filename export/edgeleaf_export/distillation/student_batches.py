"""A student's training views, with the teacher's map altered as each photo is.

So a teacher that saw a photo once can still say what lies in each part of any crop, turn or mixture of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image
from scipy.special import softmax

from edgeleaf_export.data.augmentations import field_effects
from edgeleaf_export.data.views import UNKNOWN, Sample
from edgeleaf_export.ir import Array
from edgeleaf_runtime.manifest import Resize

BATCH = 32
TEMPERATURE = 2.0
LEAST_AREA = 0.2  # of a crop
CUT_CHANCE, EFFECT_CHANCE = 0.7, 0.1
WORKING = Resize(256, 256)


@dataclass(frozen=True)
class Targets:
    """What the teacher made of the photos. Features and maps are of the first ones, which it had time for."""

    samples: Sequence[Sample]
    logits: Array
    features: Array  # [photos, features], of about unit variance
    maps: Array  # [photos, rows, columns, features], likewise
    val: Sequence[Sample]
    val_accuracy: float  # the teacher's, in percent


class StudentBatches:
    def __init__(self, side: int, cells: int, targets: Targets, seed: int) -> None:
        """The student's input is `side` pixels square, and its last map `cells`."""
        self._side, self._cells, self._targets, self._seed = side, cells, targets, seed
        self._image = cache(lambda at: targets.samples[at].load(WORKING))
        self._order = cache(
            lambda epoch: np.random.default_rng([seed, epoch]).permutation(len(targets.logits))
        )

    def batch(self, step: int) -> tuple[Array, Array]:
        """Photos, and for each its softened scores, label, features and map in one row, NaN where unknown."""
        photos, (logits, truth, features, maps) = self.unmixed(range(step * BATCH, (step + 1) * BATCH))
        whole = np.hstack([softmax(logits / TEMPERATURE, axis=1), truth, features])
        taken = self._rectangles(np.random.default_rng([self._seed, step, 2]))
        share, cell = taken.mean((1, 2))[:, None], np.arange(self._side) * self._cells // self._side
        # CutMix: each photo takes a rectangle of whole cells from the one before it.
        photos = np.where(taken[:, cell][:, :, cell, None], np.roll(photos, 1, 0), photos)
        maps = np.where(taken[..., None], np.roll(maps, 1, 0), maps)
        whole = np.where(share > 0, (1 - share) * whole + share * np.roll(whole, 1, 0), whole)
        return photos, np.hstack([whole, maps.reshape(BATCH, -1)], dtype=np.float32)

    def unmixed(self, turns: range) -> tuple[Array, list[Array]]:
        photos, *parts = map(np.stack, zip(*map(self._view, turns), strict=True))
        return photos, parts

    def _rectangles(self, random: np.random.Generator) -> Array:
        """A mask of cells for each photo of a batch."""
        size = random.random(BATCH)
        lengths = np.round(1 + np.stack([size, (size + random.random(BATCH)) / 2]) * (self._cells - 1))
        starts = np.floor(random.random((2, BATCH)) * (self._cells - lengths + 1))
        offsets = np.arange(self._cells) - starts[..., None]
        rows, columns = (offsets >= 0) & (offsets < lengths[..., None])
        return np.asarray(rows[:, :, None] & columns[:, None] & (random.random((BATCH, 1, 1)) < CUT_CHANCE))

    def _view(self, turn: int) -> tuple[Array, ...]:
        targets, random = self._targets, np.random.default_rng([self._seed, turn, 1])
        epoch, place = divmod(turn, len(targets.samples))
        at = int(self._order(epoch)[place])
        stretch = np.exp(random.uniform(-0.2, 0.2) * np.array([1, -1]))
        sides = np.minimum(random.uniform(LEAST_AREA, 1) ** 0.5 * stretch, 1)
        left, top = random.uniform(0, 1 - sides)
        box = np.minimum([left, top, left + sides[0], top + sides[1]], 1) * WORKING.width
        image = Image.fromarray(self._image(at)).resize(
            (self._side, self._side), Image.Resampling.BILINEAR, (*box,)
        )
        pixels = np.asarray(field_effects(image, random, EFFECT_CHANCE, still=True))
        features, whole = (
            each[at] if at < len(each) else np.full_like(each[0], np.nan)
            for each in (targets.features, targets.maps)
        )
        rows = _averaging(top, sides[1], self._cells, whole.shape[0])
        columns = _averaging(left, sides[0], self._cells, whole.shape[1])
        cropped = columns @ np.tensordot(rows, whole.astype(np.float32), 1)
        quarters, direction = int(random.integers(4)), 1 if random.random() < 0.5 else -1
        pixels, cropped = (np.rot90(each[:, ::direction], quarters) for each in (pixels, cropped))
        logits, label = targets.logits[at], targets.samples[at].truth
        truth = np.arange(len(logits)) == (logits.argmax() if label == UNKNOWN else label)
        return pixels, logits, truth, features, cropped


def _averaging(start: float, length: float, cells: int, among: int) -> Array:
    """The share that each of `among` cells of a line has in each of `cells` that divide a part of it."""
    new, old = np.linspace(start, start + length, cells + 1)[:, None], np.linspace(0, 1, among + 1)
    overlap = np.maximum(np.minimum(new[1:], old[1:]) - np.maximum(new[:-1], old[:-1]), 0)
    return np.asarray(overlap / overlap.sum(1, keepdims=True), np.float32)
