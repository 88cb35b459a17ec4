"""What a foundation model makes of a set's photos, for a student to learn from."""

import logging
import math
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, takewhile, zip_longest
from pathlib import Path

import numpy as np
from scipy.special import log_softmax
from sklearn.decomposition import PCA

from edgeleaf.models.backbones.dinov2 import PATCH_MAP
from edgeleaf.models.design import Variant
from edgeleaf.models.network import build_network
from edgeleaf.training.features import Store, fill
from edgeleaf.training.feed import truth_of
from edgeleaf.training.solving import solve_softmax
from edgeleaf_export import Array, Deadline, Targets, Teacher, cached_logits, gpus, rough_speed
from edgeleaf_export.cache import cache_folder
from edgeleaf_export.data import UNKNOWN, DataSet, Sample, View

log = logging.getLogger(__name__)

MULTIPLY_ADDS = {"dinov2": 23.2e9, "dinov2small": 6.2e9}  # for a photo, the best teacher first
EFFICIENCY = 0.9  # a teacher's speed over that of plain wide layers
MAX_PHOTOS = 6000  # a student's training holds a third of a megabyte for each
VAL_SHARE, LEAST_VAL = (
    0.15,
    300,
)  # the photos that choose the teacher's head, as a share of the training photos
LEAST_EACH = 4  # photos of a class, however little time there is
FEATURES, MAP_FEATURES = 512, 192  # principal components
BASIS_PHOTOS = {1: 2048, 3: 64}  # that they are found on, by the number of a tensor's axes


@dataclass(frozen=True)
class Lesson:
    teacher: str
    unlabelled: int  # how many of its photos are
    targets: Targets


def balanced(samples: Sequence[Sample], most: int) -> list[Sample]:
    """At most so many, but one of each class. The largest classes give theirs up first."""
    classes: dict[int, list[Sample]] = {}
    for sample in sorted(samples, key=lambda each: each.stamp):
        classes.setdefault(sample.truth, []).append(sample)
    return list(filter(None, chain(*zip_longest(*classes.values()))))[: max(most, len(classes))]


def affordable(photos: int, seconds: float, speed: float) -> str:
    """The best teacher with time for all the photos, or else the quickest."""
    quick = [name for name, cost in MULTIPLY_ADDS.items() if photos * cost / speed <= seconds]
    return quick[0] if quick else min(MULTIPLY_ADDS, key=MULTIPLY_ADDS.__getitem__)


def in_turn(data: DataSet) -> tuple[list[Sample], list[Sample], list[Sample], int]:
    """The training photos, the validation photos, all in the order to look at them, and the fewest to.

    However soon the teacher stops, the classes and the two splits are in proportion. Unlabelled come last.
    """
    train = balanced(data.train, MAX_PHOTOS)
    val = balanced(data.val, max(round(VAL_SHARE * len(train)), LEAST_VAL))
    places = {each: at / len(split) for split in (train, val) for at, each in enumerate(split)}
    order = sorted(places, key=places.__getitem__)
    unlabelled = sorted(data.unlabelled, key=lambda each: each.stamp)[: max(MAX_PHOTOS - len(train), 0)]
    least = min(LEAST_EACH * len({each.truth for each in train}), len(train))
    return [*train, *unlabelled], val, [*order, *unlabelled], order.index(train[least - 1]) + 2


def prepare_lesson(data: DataSet, classes: int, deadline: Deadline, model: Teacher | None = None) -> Lesson:
    """A `model` of the user's has an equal say in the scores."""
    train, val, order, least = in_turn(data)
    name = affordable(len(order), deadline.left, math.inf if gpus() else EFFICIENCY * rough_speed())
    log.info("The teacher, %s, looks at up to %d photos; %s", name, len(order), deadline)
    network = build_network(name, classes, Variant())
    # The maps are too large to leave in the cache.
    with tempfile.TemporaryDirectory(dir=cache_folder("features").parent) as folder:
        vectors = Store(network, network.taps[0], Path(folder, "vectors"))
        maps = Store(network, network.model.get_layer(PATCH_MAP).output, Path(folder, "maps"))
        fill(network, [vectors, maps], [*map(View, order)], enough=lambda n: n >= least and not deadline.left)
        views, val_views = (
            [*takewhile(lambda view: vectors.path(view).exists(), map(View, split))] for split in (train, val)
        )
        features, truth = vectors.read(views), truth_of(views)
        known = truth != UNKNOWN
        head = solve_softmax(features[known], truth[known], vectors.read(val_views), truth_of(val_views))
        reduced = _reduced(vectors.read, views, FEATURES), _reduced(maps.read, views, MAP_FEATURES)
    (accuracy,) = (check.val_accuracy for check in head.history if check.kept)
    log.info("The teacher scores %.1f%% on the validation photos", accuracy)
    logits = features @ head.kernel + head.bias
    if model:
        logits = np.logaddexp(log_softmax(logits, 1), log_softmax(cached_logits(model, views), 1))
    seen, val = ([view.sample for view in each] for each in (views, val_views))
    # A labelled photo that there was no time for gets the mean scores of its class.
    rest = [each for each in train[len(seen) :] if each.truth != UNKNOWN]
    means = {label: logits[truth == label].mean(0) for label in {each.truth for each in rest}}
    logits = np.vstack([logits, *(means[each.truth] for each in rest)])
    return Lesson(name, int((~known).sum()), Targets([*seen, *rest], logits, *reduced, val, accuracy))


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
