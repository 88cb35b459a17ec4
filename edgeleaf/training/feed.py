"""What the part of a model that trains is fed: cached tensors, or the photos themselves."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_sample_weight

from edgeleaf.photos import Photo, PhotoSet
from edgeleaf.photos.streaming import in_batches
from edgeleaf.training.augmentation import View
from edgeleaf.training.features import Store, predict
from edgeleaf.training.recipes import Recipe
from edgeleaf_export import Array
from edgeleaf_runtime.manifest import Resize

ENOUGH_VIEWS, MOST_COPIES = 3000, 3  # a small set gains the most from augmented copies
BATCH = 16  # for answers only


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

    def copy(self, photo: Photo, number: int) -> View:
        augmentation = self.recipe.augmentation
        return View(photo, augmentation, number) if number and augmentation else View(photo)

    @cached_property
    def train(self) -> list[View]:
        """Every view that is cached for training, the photos as they are first."""
        return [self.copy(photo, number) for number in range(self.copies + 1) for photo in self.photos.train]

    @cached_property
    def val(self) -> list[View]:
        return [View(photo) for photo in self.photos.val]

    def truth(self, views: Sequence[View]) -> Array:
        numbers = {label: number for number, label in enumerate(self.photos.classes)}
        return np.array([numbers[view.photo.label] for view in views])

    @cached_property
    def weights(self) -> Array:
        """Of each training photo."""
        labels = [photo.label for photo in self.photos.train]
        return np.asarray(
            compute_sample_weight("balanced" if self.recipe.balanced else None, labels), np.float32
        )

    def inputs(self, views: Sequence[View]) -> list[Array]:
        if self.stores:
            return [store.read(views) for store in self.stores]
        (pixels,) = in_batches(lambda view: view.pixels(self.size), views, len(views))
        return [np.stack(pixels)]

    def batch(self, size: int, step: int) -> tuple[list[Array], Array, Array]:
        """It depends only on the seed and the step, so a resumed run goes on as it would have."""
        train, places, views = self.photos.train, [], []
        for count in range(step * size, (step + 1) * size):
            epoch, turn = divmod(count, len(train))
            places.append(place := int(_shuffled(len(train), self.seed, epoch)[turn]))
            number = (epoch + place) % (self.copies + 1) if self.stores else (self.seed << 32) + epoch + 1
            views.append(self.copy(train[place], number))
        return self.inputs(views), self.truth(views), self.weights[places]

    def answers(self, model: Any, views: Sequence[View]) -> Iterator[Any]:
        for start in range(0, len(views), BATCH):
            yield predict(model, self.inputs(views[start : start + BATCH]), BATCH)


@lru_cache(maxsize=2)
def _shuffled(count: int, seed: int, epoch: int) -> Array:
    return np.random.default_rng([seed, epoch]).permutation(count)
