"""TensorFlow's converter, in float32."""

from typing import Any

import keras
import tensorflow as tf

from benchmarks.peers.work import Work
from edgeleaf.models.trained import Trained
from edgeleaf_runtime.manifest import TFLITE


def one_photo(work: Work, dtype: str) -> Any:
    """The source model at a fixed batch of 1, without which XNNPACK may refuse parts of it."""
    model = Trained.load(work.source.keras).model
    photo = keras.Input(model.input_shape[1:], batch_size=1, dtype=dtype, name="photo")
    return keras.Model(photo, model(keras.ops.cast(photo, "float32")))


def convert(work: Work, model: Any) -> None:
    (work.out / TFLITE).write_bytes(tf.lite.TFLiteConverter.from_keras_model(model).convert())


def make(work: Work) -> None:
    convert(work, one_photo(work, "uint8"))
