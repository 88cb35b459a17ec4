"""The float reference for each engine, from the stock converters, so that it owes nothing to edgeleaf's."""

import tensorflow as tf
import tf2onnx

from benchmarks.peers.recipes.tflite_float import convert, one_photo
from benchmarks.peers.work import Work
from edgeleaf_runtime.engines import import_openvino
from edgeleaf_runtime.manifest import ONNX, OPENVINO_XML


def make(work: Work) -> None:
    model = one_photo(work, "uint8")
    convert(work, model)
    function = tf.function(lambda photo: model(photo, training=False), autograph=False)
    signature = [tf.TensorSpec(model.input_shape, tf.uint8, name="photo")]
    tf2onnx.convert.from_function(function, signature, opset=17, output_path=str(work.out / ONNX))
    openvino = import_openvino()
    openvino.save_model(
        openvino.convert_model(work.out / ONNX), work.out / OPENVINO_XML, compress_to_fp16=False
    )
