"""Keras models that are in memory, by way of TensorFlow and ONNX."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import tensorflow as tf

from edgeleaf_export.execution.runners import logits
from edgeleaf_export.execution.teacher import Teacher
from edgeleaf_export.frontends import frozen
from edgeleaf_export.frontends.network import NotCompilable
from edgeleaf_export.frontends.onnx.model import import_onnx
from edgeleaf_export.frontends.onnx.wrapping import wrap
from edgeleaf_export.frontends.preprocessing.scales import RAW, Preprocessing
from edgeleaf_export.frontends.proof import Original, compare, prove
from edgeleaf_export.frontends.signature import Dims
from edgeleaf_export.ir import Array, Graph
from edgeleaf_runtime.engines import handcrafted_input
from edgeleaf_runtime.quiet import quiet


def call(model: Any, inputs: Sequence[Any]) -> Any:
    """The one output of a Keras 2 or 3 model, however the model packs its inputs and outputs."""
    with tf.device("cpu"):  # a GPU computes float32 convolutions with fewer bits
        tensors = [tf.convert_to_tensor(each) for each in inputs]
        return tf.nest.flatten(model(tensors if len(tensors) > 1 else tensors[0], training=False))[0]


def to_onnx(model: Any, shapes: Sequence[Dims], dtype: Any = "float32") -> onnx.ModelProto:
    function = tf.function(lambda *inputs: call(model, inputs), autograph=False)
    traced = function.get_concrete_function(*(tf.TensorSpec(shape, dtype) for shape in shapes)).graph
    output, variables = traced.outputs[0].name, {id(each.handle): each for each in traced.variables}
    values = {inner.op.name: variables.get(id(outer), outer).numpy() for outer, inner in traced.captures}
    inputs = {tensor.name: shape for tensor, shape in zip(traced.inputs, shapes, strict=False)}
    return frozen.to_onnx(frozen.flat(traced.as_graph_def(), output), inputs, output, values)


def import_keras(model: Any, samples: Array) -> Graph:
    """The graph of a model that takes 0-255 RGB, proven to match it on the uint8 `samples`."""
    inputs = [samples.astype(np.float32)]
    if len(model.inputs) > 1:
        inputs.append(np.concatenate([handcrafted_input(photo[None]) for photo in samples]))
    with quiet():
        proto = to_onnx(model, [[1, *each.shape[1:]] for each in inputs])
    network = import_onnx(proto)
    compare(network, logits(network.graph, samples), call(model, inputs).numpy())
    return network.graph


def wrap_keras(model: Any, labels: tuple[str, ...]) -> Teacher:
    """A model that takes 0-255 RGB, as a teacher that is proven to match it, even if it does not compile."""
    with quiet():
        proto = to_onnx(model, [[1, *model.input.shape[1:]]])
        try:
            network = import_onnx(proto)
        except NotCompilable as obstacle:
            network = wrap(proto, obstacle, 1)
    original = Original(proto, lambda photos: call(model, [photos]).numpy(), np.dtype(np.float32))
    return prove(network, original).teacher(Preprocessing(RAW, "rgb"), labels)
