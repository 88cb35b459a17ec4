"""TensorFlow's converter on an ONNX model. It reads no ONNX, so the layers are replayed as TensorFlow ops."""

from dataclasses import replace

import numpy as np

from edgeleaf_export import start_keras
from edgeleaf_export.ir import INPUT, NO_PADS, Array


def stock_files(reference: bytes, photos: Array) -> dict[str, bytes]:
    """The float and the int8 TFLite file of a package's reference/model.onnx."""
    start_keras()
    import tensorflow as tf

    from benchmarks.peers.recipes.tflite_int8 import in_int8
    from edgeleaf_export.execution.interpreter import apply, padded
    from edgeleaf_export.frontends import read_back

    graph = read_back(reference)

    def network(photo):
        values = {INPUT: tf.cast(photo, tf.float32)}
        for layer in graph.layers[1:]:
            inputs = [values[name] for name in layer.inputs]
            if layer.op == "maxpool":  # it follows a ReLU, so zeros will do, and int8 cannot hold -infinity
                inputs, layer = [padded(replace(layer, op="pad"), *inputs)], replace(layer, pads=NO_PADS)
            values[layer.name] = apply(layer, inputs)
        return tf.nn.softmax(tf.reshape(values[graph.output.name], (1, -1)))

    def converter(dtype):
        function = tf.function(network, autograph=False)
        traced = function.get_concrete_function(tf.TensorSpec(photos[:1].shape, dtype))
        return tf.lite.TFLiteConverter.from_concrete_functions([traced], function)

    return {"float": converter(np.uint8).convert(), "int8": in_int8(converter(np.float32), photos[:, None])}
