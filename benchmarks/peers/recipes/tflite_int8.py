"""TensorFlow's converter: full-integer quantization, with per-channel weights and a uint8 input."""

import numpy as np
import tensorflow as tf

from benchmarks.peers.recipes.tflite_float import one_photo
from benchmarks.peers.work import Work
from edgeleaf_runtime.engines import litert_interpreter
from edgeleaf_runtime.manifest import TFLITE


def make(work: Work) -> None:
    converter = tf.lite.TFLiteConverter.from_keras_model(one_photo(work, "float32"))
    (work.out / TFLITE).write_bytes(in_int8(converter, work.calibration()))


def in_int8(converter: tf.lite.TFLiteConverter, photos: np.ndarray) -> bytes:
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([photo.astype(np.float32)] for photo in photos)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = tf.uint8
    model = converter.convert()
    (photo,) = litert_interpreter(model, threads=1).get_input_details()
    if photo["quantization"] != (1, 0):
        raise ValueError(f"Raw pixels would be misread: the input's scale is {photo['quantization']}.")
    return model
