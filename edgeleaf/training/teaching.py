"""What a foundation model makes of a set's photos, for a student to learn from."""

import logging
import math
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA

from edgeleaf.models.backbones.dinov2 import PATCH_MAP
from edgeleaf.models.design import Variant
from edgeleaf.models.network import build_network
from edgeleaf.training.features import Store, fill
from edgeleaf.training.feed import truth_of
from edgeleaf.training.solving import solve_softmax
from edgeleaf_export import Array, Targets, rough_speed
from edgeleaf_export.cache import cache_folder
from edgeleaf_export.data import Sample, View

log = logging.getLogger(__name__)

SECONDS = {"dinov2": 0.33, "dinov2small": 0.1}  # the best first, with a photo's seconds on a core in float32
MAX_PHOTOS = 6000  # a student's training holds a third of a megabyte for each
VAL_SHARE, LEAST_VAL = 0.15, 300  # of the photos that the teacher has time for, those that choose its head
FEATURES, MAP_FEATURES = 512, 192  # principal components
BASIS_PHOTOS = {1: 2048, 3: 64}  # that they are found on, by the number of a tensor's axes


@dataclass(frozen=True)
class Lesson:
    teacher: str
    val_photos: int
    val_accuracy: float  # the teacher's
    targets: Targets


def balanced(samples: Sequence[Sample], most: int) -> list[Sample]:
    """At most so many, but one of each class. The largest classes give theirs up first."""
    classes: dict[int, list[Sample]] = {}
    for sample in sorted(samples, key=lambda each: each.stamp):
        classes.setdefault(sample.truth, []).append(sample)
    return list(filter(None, chain(*zip_longest(*classes.values()))))[: max(most, len(classes))]


def affordable(train: int, val: int, seconds: float, speed: float) -> tuple[str, int, int]:
    """The best teacher with time for all the photos, or else the quickest, and how many of each it sees."""
    train = min(train, MAX_PHOTOS)
    val = min(val, max(round(VAL_SHARE * train), LEAST_VAL))
    shares = {name: seconds * speed / cost / (train + val) for name, cost in SECONDS.items()}
    name = next((name for name in shares if shares[name] >= 1), max(shares, key=shares.__getitem__))
    return name, math.ceil(min(shares[name], 1) * train), math.ceil(min(shares[name], 1) * val)


def prepare_lesson(train: Sequence[Sample], val: Sequence[Sample], classes: int, seconds: float) -> Lesson:
    name, most_train, most_val = affordable(len(train), len(val), seconds, rough_speed())
    train, val = balanced(train, most_train), balanced(val, most_val)
    log.info("The teacher, %s, looks at %d training and %d validation photos", name, len(train), len(val))
    network, views, val_views = (
        build_network(name, classes, Variant()),
        [*map(View, train)],
        [*map(View, val)],
    )
    # The maps are too large to leave in the cache.
    with tempfile.TemporaryDirectory(dir=cache_folder("features").parent) as folder:
        vectors = Store(network, network.taps[0], Path(folder, "vectors"))
        maps = Store(network, network.model.get_layer(PATCH_MAP).output, Path(folder, "maps"))
        fill(network, [vectors, maps], views + val_views)
        features = vectors.read(views)
        head = solve_softmax(features, truth_of(views), vectors.read(val_views), truth_of(val_views))
        reduced = _reduced(vectors.read, views, FEATURES), _reduced(maps.read, views, MAP_FEATURES)
    (accuracy,) = (check.val_accuracy for check in head.history if check.kept)
    log.info("The teacher scores %.1f%% on the validation photos", accuracy)
    return Lesson(name, len(val), accuracy, Targets(train, features @ head.kernel + head.bias, *reduced))


def _reduced(read: Callable[[Sequence[View]], Array], views: Sequence[View], most: int) -> Array:
    """The last axis as its principal components, at a mean variance of 1."""
    shape = read(views[:1]).shape[1:]
    rows = (
        read(views[:: math.ceil(len(views) / BASIS_PHOTOS[len(shape)])]).reshape(-1, shape[-1]).astype("f4")
    )
    mean, spread = rows.mean(0), rows.std(0) + 1e-6
    pca = PCA(min(most, *rows.shape), random_state=0).fit((rows - mean) / spread)
    basis = pca.components_.T / spread[:, None] / np.sqrt(pca.explained_variance_.mean() + 1e-12)
    reduced = np.empty((len(views), *shape[:-1], basis.shape[1]), np.float16)
    for row, view in zip(reduced, views, strict=True):
        row[...] = (read([view])[0] - mean) @ basis
    return reduced
