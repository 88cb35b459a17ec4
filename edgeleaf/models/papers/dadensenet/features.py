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
from edgeleaf.models.names import HANDMADE
from edgeleaf.models.network import Network
from edgeleaf.models.papers.dadensenet.choice import BATCH, Examples, batches
from edgeleaf.models.papers.dadensenet.network import DEEP_FEATURES, deep_features, vgg_maps
from edgeleaf.photos import Photo, PhotoSet, stream
from edgeleaf.photos.fingerprints import spread
from edgeleaf.training.augmentation import View
from edgeleaf.training.features import Store, fill
from edgeleaf_export import Array
from edgeleaf_export.execution.training import fit
from edgeleaf_runtime import handcrafted as handmade
from edgeleaf_runtime.manifest import Resize

log = logging.getLogger(__name__)

VGG = MODELS[HANDMADE]
NAMES = (*(f"deep {index}" for index in range(DEEP_FEATURES)), *handmade.NAMES)
RATE = 0.002


class Maps:
    """The frozen VGG16's maps of some photos. They stay in the cache, so memory does not grow with a set."""

    def __init__(self, size: Resize, photos: Sequence[Photo]) -> None:
        self.photo = keras.Input((size.height, size.width, 3), name="photo")
        self.tensors = vgg_maps(self.photo, Pretrained(download(VGG.repository, VGG.revision)))
        model = keras.Model(self.photo, layers.Concatenate()(self.tensors))  # one file a photo
        model.trainable = False
        network = Network(model, VGG, model.layers[1:], [model.output], size.threshold)
        self._store = Store(network, model.output)
        fill(network, [self._store], list(map(View, photos)))

    def read(self, photos: Sequence[Photo]) -> list[Array]:
        joined = self._store.read(list(map(View, photos))).astype(np.float32)
        return np.split(joined, np.cumsum([each.shape[3] for each in self.tensors[:-1]]), axis=3)


def _measured(photos: Sequence[Photo], size: Resize) -> Array:
    return np.stack(
        [handmade.handcrafted_features(pixels) for batch in stream(photos, size) for pixels in batch]
    )


@dataclass(frozen=True)
class Pool:
    inputs: list[Any]  # Keras's tensors for the photo and its measures
    output: Any  # and for the features in NAMES
    train: Examples
    val: Examples


def feature_pool(photos: PhotoSet, size: Resize, epochs: int, seed: int) -> Pool:
    """Train the multi-scale blocks under a softmax of their own, and compute every photo's features."""
    frozen, splits = Maps(size, photos.train + photos.val), {"train": photos.train, "val": photos.val}
    log.info("Measuring colour, shape and texture")
    measured = {name: _measured(split, size) for name, split in splits.items()}
    truth = {
        name: np.array([photos.classes.index(photo.label) for photo in split])
        for name, split in splits.items()
    }
    sample = frozen.read(spread(photos.train, 64))
    deep = deep_features(frozen.tensors, [float(np.sqrt((each**2).mean())) or 1.0 for each in sample])
    order = batches(len(photos.train), epochs, seed)

    def batch(step: int) -> tuple[Any, Array]:
        chosen = order[step % len(order)]
        return frozen.read([photos.train[index] for index in chosen]), truth["train"][chosen]

    log.info("Training the multi-scale blocks")
    taught = keras.Model(frozen.tensors, layers.Dense(len(photos.classes), activation="softmax")(deep))
    fit(taught, "sparse_categorical_crossentropy", batch, len(order), RATE)
    blocks = keras.Model(frozen.tensors, deep)

    def examples(name: str) -> Examples:
        split = splits[name]
        rows = [
            blocks.predict_on_batch(frozen.read(split[at : at + BATCH])) for at in range(0, len(split), BATCH)
        ]
        return Examples(np.hstack([np.concatenate(rows), measured[name]]), truth[name])

    measures = keras.Input((len(handmade.NAMES),), name="measures")
    joined = layers.Concatenate(name="features")([deep, measures])
    return Pool([frozen.photo, measures], joined, examples("train"), examples("val"))
