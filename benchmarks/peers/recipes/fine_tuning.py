"""What the peers' fine-tunes share, in Keras 2 and Keras 3 alike."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.peers.work import Work, pixels
from edgeleaf_export import Array
from edgeleaf_export.data.augmentations import retake


def batches(work: Work, size: int) -> Iterator[tuple[Array, Array]]:
    """Shuffled train photos without end, mirrored and cropped a little."""
    random, train = np.random.default_rng(0), work.photos.train
    while True:
        order = random.permutation(len(train))
        for start in range(0, len(train) - size + 1, size):
            photos = [train[at] for at in order[start : start + size]]
            views = [retake(Image.fromarray(photo), random) for photo in pixels(photos)]
            yield np.array(views, np.float32), work.truth(photos)


def prepare(keras: Any, model: Any, learning_rate: float, steps: int) -> None:
    # Keras's guide to fine-tuning keeps batch norm frozen: small batches would spoil its statistics.
    for layer in model.layers:
        layer.trainable = not isinstance(layer, keras.layers.BatchNormalization)
    rate = keras.optimizers.schedules.CosineDecay(0.0, steps, warmup_target=learning_rate, warmup_steps=10)
    model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy", metrics=["accuracy"])


def validate(work: Work, model: Any) -> tuple[float, float]:
    """Accuracy in percent, then minus the loss: the greater pair is the better model."""
    val = work.photos.val
    loss, accuracy = model.evaluate(pixels(val).astype(np.float32), work.truth(val), batch_size=8, verbose=0)
    return round(100 * accuracy, 2), -loss
