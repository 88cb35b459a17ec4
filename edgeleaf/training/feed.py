"""What the part of a model that trains is fed: cached tensors, or the photos themselves."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_sample_weight

from edgeleaf.models.design import Recipe
from edgeleaf.photos import Photo, PhotoSet
from edgeleaf.photos.samples import samples_of
from edgeleaf.training.features import Store
from edgeleaf_export import Array, keras_runner
from edgeleaf_export.data import View, render
from edgeleaf_runtime.manifest import Resize

ENOUGH_VIEWS, MOST_COPIES = 3000, 3  # a small set gains the most from augmented copies
BATCH = 16  # for answers only


def views_of(photos: Sequence[Photo], classes: Sequence[str]) -> list[View]:
    return list(map(View, samples_of(photos, classes, classes)))


def truth_of(views: Sequence[View]) -> Array:
    return np.array([view.sample.truth for view in views])


@dataclass(frozen=True, eq=False)
class Feed:
    photos: PhotoSet
    recipe: Recipe
    size: Resize
    stores: Sequence[Store]  # none: it is fed photos, augmented afresh in each epoch
    seed: int

    @property
    def copies(self) -> int:
        """How many augmented copies of each training photo are cached."""
        wanted = math.ceil(ENOUGH_VIEWS / len(self.photos.train)) - 1
        return min(wanted, MOST_COPIES) if self.recipe.augmentation else 0

    def copy(self, place: int, number: int) -> View:
        """A numbered copy of a training photo. The first is the photo as it is."""
        view = self._originals[place]
        if not (number and self.recipe.augmentation):
            return view
        # Seeded by the photo's bytes, so that the copy is the same in every split and folder.
        return View(view.sample, self.recipe.augmentation, (number << 32) + self._checksums[place])

    @cached_property
    def _checksums(self) -> list[int]:
        return [zlib.crc32(photo.read()) for photo in self.photos.train]

    @cached_property
    def _originals(self) -> list[View]:
        return views_of(self.photos.train, self.photos.classes)

    @cached_property
    def train(self) -> list[View]:
        """Every view that is cached for training, the photos as they are first."""
        places = range(len(self.photos.train))
        return [self.copy(place, number) for number in range(self.copies + 1) for place in places]

    @cached_property
    def val(self) -> list[View]:
        return views_of(self.photos.val, self.photos.classes)

    @cached_property
    def weights(self) -> Array:
        """Of each training photo."""
        balance = "balanced" if self.recipe.balanced else None
        return np.asarray(compute_sample_weight(balance, truth_of(self._originals)), np.float32)

    def inputs(self, views: Sequence[View]) -> list[Array]:
        return [store.read(views) for store in self.stores] or [render(views, self.size)]

    def batch(self, size: int, step: int) -> tuple[list[Array], Array, Array]:
        """It depends only on the seed and the step, so a resumed run goes on as it would have."""
        train, places, views = self.photos.train, [], []
        for count in range(step * size, (step + 1) * size):
            epoch, turn = divmod(count, len(train))
            places.append(place := int(_shuffled(len(train), self.seed, epoch)[turn]))
            number = (epoch + place) % (self.copies + 1) if self.stores else (self.seed << 32) + epoch + 1
            views.append(self.copy(place, number))
        return self.inputs(views), truth_of(views), self.weights[places]

    def answers(self, model: Any, views: Sequence[View]) -> Iterator[Any]:
        run = keras_runner(model, BATCH)
        return (run(self.inputs(views[at : at + BATCH])) for at in range(0, len(views), BATCH))


@lru_cache(maxsize=2)
def _shuffled(count: int, seed: int, epoch: int) -> Array:
    return np.random.default_rng([seed, epoch]).permutation(count)
