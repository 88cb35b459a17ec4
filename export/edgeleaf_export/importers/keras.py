"""Keras 3 models, by way of tf2onnx."""

import logging
from typing import Any

import keras
import numpy as np
import tensorflow as tf
import tf2onnx

from edgeleaf_export.graph import Array, Graph
from edgeleaf_export.importers.onnx import import_onnx
from edgeleaf_export.running import logits, softmax
from edgeleaf_runtime.errors import EdgeleafError

TOLERANCE = 1e-4


def import_keras(model: Any, samples: Array) -> Graph:
    """The graph of a model from 0-255 RGB to probabilities, proven to match it on the uint8 `samples`."""
    logging.getLogger("tf2onnx").setLevel(logging.CRITICAL)
    function = tf.function(lambda photo: model(photo, training=False), autograph=False)
    signature = [tf.TensorSpec([1, *samples.shape[1:]], tf.float32, name="photo")]
    proto, _ = tf2onnx.convert.from_function(function, signature, opset=17)
    graph = import_onnx(proto)
    with keras.device("cpu"):  # a GPU computes float32 convolutions with fewer bits
        expected = keras.ops.convert_to_numpy(model(samples.astype(np.float32), training=False))
    error = float(np.abs(softmax(logits(graph, samples)) - expected).max())
    if not error <= TOLERANCE:
        raise EdgeleafError(
            f"The imported graph differs from the Keras model by {error:.2g} in probability, so nothing was "
            "exported. Check that the model's weights are finite and that it ends in a softmax."
        )
    return graph
