"""From photos to the pool of features that HZKHO chooses from."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import layers

from edgeleaf.models.backbones.pretrained import Pretrained, download
from edgeleaf.models.catalogue import MODELS
from edgeleaf.models.names import DADENSENET
from edgeleaf.models.network import Network
from edgeleaf.models.papers.dadensenet.choice import BATCH, Examples, batches
from edgeleaf.models.papers.dadensenet.network import DEEP_FEATURES, deep_features, vgg_maps
from edgeleaf.models.papers.dadensenet.swarms import minimise
from edgeleaf.photos import Photo, PhotoSet
from edgeleaf.photos.fingerprints import spread
from edgeleaf.training.features import Store, fill
from edgeleaf.training.feed import truth_of, views_of
from edgeleaf.training.stage import LOSS
from edgeleaf_export import Array
from edgeleaf_export.cache import cache_folder, remember
from edgeleaf_export.data import View
from edgeleaf_export.execution.training import fit
from edgeleaf_runtime import handcrafted
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.parallel import in_order

log = logging.getLogger(__name__)

VGG = MODELS[DADENSENET]
NAMES = (*(f"deep {index}" for index in range(DEEP_FEATURES)), *handcrafted.NAMES)
RATE = 0.002
THRESHOLD_PHOTOS = 512
STEP = 16  # the optimum is broad, and a threshold that moved with every split would void the cached features


def choose_threshold(photos: Sequence[Photo], size: Resize, seed: int) -> int:
    """The segmentation threshold with the most between-class variance, averaged over photos."""
    chosen = spread(photos, THRESHOLD_PHOTOS)
    greys = in_order(lambda photo: handcrafted.enhance(photo.pixels(size))[1], chosen)
    variance = np.mean([between_class_variance(grey) for grey in greys], axis=0)

    def threshold_at(place: Array) -> int:
        return STEP * round(float(place[0]) / STEP)

    low, high = np.array([STEP]), np.array([256 - STEP])
    return threshold_at(minimise(lambda at: -variance[threshold_at(at)], low, high, seed=seed).position)


def between_class_variance(grey: Array) -> Array:
    """Otsu's measure for each threshold from 0 to 255."""
    counts = np.bincount(grey.ravel(), minlength=256)
    dark, moment = counts.cumsum() / grey.size, (counts * np.arange(256)).cumsum() / grey.size
    variance: Array = (moment[-1] * dark - moment) ** 2 / np.maximum(dark * (1 - dark), 1e-12)
    return variance


class Fixed:
    """Some photos' VGG16 maps and handcrafted features. They stay in the cache, so memory does not grow."""

    def __init__(self, size: Resize, views: Sequence[View]) -> None:
        self.size, self.photo = size, keras.Input((size.height, size.width, 3), name="photo")
        self.tensors = vgg_maps(self.photo, Pretrained(download(VGG.repository, VGG.revision)))
        model = keras.Model(self.photo, layers.Concatenate()(self.tensors))  # one file a photo
        model.trainable = False
        network = Network(model, size, model.layers[1:], [model.output])
        self._store = Store(network, model.output)
        fill(network, [self._store], views, decoded=self.handcrafted)  # so that a photo is segmented once

    def maps(self, views: Sequence[View]) -> list[Array]:
        joined = self._store.read(views).astype(np.float32)
        return np.split(joined, np.cumsum([each.shape[3] for each in self.tensors[:-1]]), axis=3)

    def handcrafted(self, view: View, pixels: Array | None = None) -> Array:
        def compute() -> bytes:
            segmented = view.pixels(self.size) if pixels is None else pixels
            return handcrafted.handcrafted_features(segmented).tobytes()

        data = remember(cache_folder("features/handcrafted"), (view.sample.stamp, self.size), compute)
        return np.frombuffer(data, np.float32)


@dataclass(frozen=True)
class Pool:
    inputs: list[Any]  # Keras's tensors for the photo and its handcrafted features
    output: Any  # and for the features in NAMES
    train: Examples
    val: Examples


def feature_pool(photos: PhotoSet, size: Resize, epochs: int, seed: int) -> Pool:
    """Train the multi-scale blocks under a softmax of their own, and compute every photo's features."""
    train, val = (views_of(split, photos.classes) for split in (photos.train, photos.val))
    fixed, order = Fixed(size, train + val), batches(len(train), epochs, seed)
    sample = fixed.maps(spread(train, 64))
    deep = deep_features(fixed.tensors, [float(np.sqrt((each**2).mean())) or 1.0 for each in sample])

    def batch(step: int) -> tuple[Any, Array]:
        chosen = [train[index] for index in order[step % len(order)]]
        return fixed.maps(chosen), truth_of(chosen)

    log.info("Training the multi-scale blocks")
    taught = keras.Model(fixed.tensors, layers.Dense(len(photos.classes), activation="softmax")(deep))
    fit(taught, LOSS, batch, len(order), RATE)
    blocks = keras.Model(fixed.tensors, deep)

    def examples(views: list[View]) -> Examples:
        rows = [
            blocks.predict_on_batch(fixed.maps(views[at : at + BATCH])) for at in range(0, len(views), BATCH)
        ]
        return Examples(
            np.hstack([np.concatenate(rows), list(map(fixed.handcrafted, views))]), truth_of(views)
        )

    second = keras.Input((len(handcrafted.NAMES),), name="measures")  # stored models have this name
    joined = layers.Concatenate(name="features")([deep, second])
    return Pool([fixed.photo, second], joined, examples(train), examples(val))
