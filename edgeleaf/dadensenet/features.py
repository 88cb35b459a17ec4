"""From photos to the pool of features that HZKHO chooses from."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import keras
import numpy as np
from keras import layers

from edgeleaf.cache import cache_folder, remember
from edgeleaf.dadensenet.choice import BATCH, Examples, batches
from edgeleaf.dadensenet.network import DEEP_FEATURES, deep_features, vgg_maps
from edgeleaf.models.catalogue import MODELS
from edgeleaf.models.names import HANDMADE
from edgeleaf.models.pretrained import Pretrained, download
from edgeleaf.photos import Photo, PhotoSet, stream
from edgeleaf.photos.marks import spread
from edgeleaf.training.loop import fit
from edgeleaf_export.graph import Array
from edgeleaf_runtime import handmade
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.package import sha256
from edgeleaf_runtime.photo import Pixels, prepare

log = logging.getLogger(__name__)

VGG = MODELS[HANDMADE]
NAMES = (*(f"deep {index}" for index in range(DEEP_FEATURES)), *handmade.NAMES)
RATE = 0.002
REPORT_EVERY = 256  # photos


class Frozen:
    """The frozen VGG16. Its maps stay in the cache, one file a photo, so memory does not grow with a set."""

    def __init__(self, size: Resize) -> None:
        self._size, self._weights = size, download(VGG.repository, VGG.revision)
        self.photo = keras.Input((size.height, size.width, 3), name="photo")
        self.maps = vgg_maps(self.photo, Pretrained(self._weights))
        self._model = keras.Model(self.photo, self.maps)
        self._model.trainable = False
        self._folder = cache_folder("vgg_maps")
        self._keys: dict[Photo, str] = {}

    def measure(self, photos: Sequence[Photo], what: str) -> Array:
        """Cache the photos' maps, and give their hand-made features."""
        rows: list[Array] = []
        prepared = chain.from_iterable(stream(photos, self._size))
        for photo, pixels in zip(photos, prepared, strict=True):
            if len(rows) % REPORT_EVERY == 0:
                log.info("Computing features of %s photos: %d of %d", what, len(rows), len(photos))
            # Keyed by the pixels, so that another split of the same photos finds them.
            self._keys[photo] = repr((self._weights, pixels.shape, sha256(pixels.tobytes())))
            self._stored(photo, pixels)
            rows.append(handmade.measures(pixels))
        return np.stack(rows)

    def read(self, photos: Sequence[Photo]) -> list[Array]:
        """The maps of photos that have been measured."""
        values = np.frombuffer(b"".join(map(self._stored, photos)), np.float16).astype(np.float32)
        joined = values.reshape(len(photos), *self.maps[0].shape[1:3], -1)
        return np.split(joined, np.cumsum([each.shape[3] for each in self.maps[:-1]]), axis=3)

    def _stored(self, photo: Photo, pixels: Pixels | None = None) -> bytes:
        def compute() -> bytes:
            prepared = prepare(photo.read(), self._size, photo.name) if pixels is None else pixels
            maps = self._model.predict_on_batch(prepared[None].astype(np.float32))
            return np.concatenate(maps, axis=3).astype(np.float16).tobytes()

        return remember(self._folder, self._keys[photo], compute)


@dataclass(frozen=True)
class Pool:
    inputs: list[Any]  # Keras's tensors for the photo and its measures
    output: Any  # and for the features in NAMES
    train: Examples
    val: Examples


def feature_pool(photos: PhotoSet, size: Resize, epochs: int, seed: int) -> Pool:
    """Train the multi-scale blocks under a softmax of their own, and compute every photo's features."""
    frozen, splits = Frozen(size), {"train": photos.train, "val": photos.val}
    measured = {name: frozen.measure(split, name) for name, split in splits.items()}
    truth = {
        name: np.array([photos.classes.index(photo.label) for photo in split])
        for name, split in splits.items()
    }
    sample = frozen.read(spread(photos.train, 64))
    deep = deep_features(frozen.maps, [float(np.sqrt((each**2).mean())) or 1.0 for each in sample])
    order = batches(len(photos.train), epochs, seed)

    def batch(step: int) -> tuple[Any, Array]:
        chosen = order[step % len(order)]
        return frozen.read([photos.train[index] for index in chosen]), truth["train"][chosen]

    log.info("Training the multi-scale blocks")
    taught = keras.Model(frozen.maps, layers.Dense(len(photos.classes), activation="softmax")(deep))
    fit(taught, "sparse_categorical_crossentropy", batch, len(order), RATE)
    blocks = keras.Model(frozen.maps, deep)

    def examples(name: str) -> Examples:
        split = splits[name]
        rows = [
            blocks.predict_on_batch(frozen.read(split[at : at + BATCH])) for at in range(0, len(split), BATCH)
        ]
        return Examples(np.hstack([np.concatenate(rows), measured[name]]), truth[name])

    measures = keras.Input((len(handmade.NAMES),), name="measures")
    joined = layers.Concatenate(name="features")([deep, measures])
    return Pool([frozen.photo, measures], joined, examples("train"), examples("val"))
