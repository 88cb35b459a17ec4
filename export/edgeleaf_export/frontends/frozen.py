"""From a TensorFlow graph to ONNX, with only those of tf2onnx's steps that the ONNX importer needs."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import onnx
import tensorflow as tf
from tensorflow.python.grappler import tf_optimizer
from tf2onnx.tfonnx import process_tf_graph

from edgeleaf_export.frontends.signature import Dims
from edgeleaf_export.ir import Array


def node_of(tensor: str) -> str:
    return tensor.lstrip("^").partition(":")[0]


def needed(graph: Any, tensors: Iterable[str]) -> Any:
    """The part of a GraphDef that these tensors depend on."""
    return tf.compat.v1.graph_util.extract_sub_graph(graph, [node_of(tensor) for tensor in tensors])


def _optimized(graph: Any, kept: Iterable[str], optimizer: str) -> Any:
    config = tf.compat.v1.ConfigProto()
    options = config.graph_options.rewrite_options
    options.optimizers.append(optimizer)
    options.function_optimization, options.min_graph_nodes = options.AGGRESSIVE, -1
    options.meta_optimizer_iterations = options.ONE
    meta = tf.compat.v1.MetaGraphDef(graph_def=graph)
    meta.collection_def["train_op"].node_list.value.extend(kept)
    return tf_optimizer.OptimizeGraph(config, meta)


def flat(graph: Any, output: str) -> Any:
    """Only what computes the output: no calls, assertions, or updates of seeds and masks."""
    if graph.library.function:
        # Keras 3 marks a grouped convolution for XLA, and such a call would stay a call.
        for each in (*graph.node, *graph.library.function):
            if "_XlaMustCompile" in each.attr:
                forget_hints(each)
        graph = _optimized(graph, [output], "function")
    for node in graph.node:
        node.input[:] = [name for name in node.input if not name.startswith("^")]
        forget_hints(node)
    return needed(graph, [output])


def forget_hints(node: Any) -> None:
    """Devices, recorded shapes and compiler settings: none changes a result, and each can stop a rewrite."""
    if "device" in node.DESCRIPTOR.fields_by_name:
        node.ClearField("device")
    for name in [name for name in node.attr if name.startswith("_")]:
        del node.attr[name]


def loaded(graph: Any) -> Any:
    with tf.Graph().as_default() as result:
        tf.graph_util.import_graph_def(graph, name="")
    return result


def to_onnx(
    graph: Any, shapes: Mapping[str, Dims], output: str, variables: Mapping[str, Array]
) -> onnx.ModelProto:
    """`graph` is flat. `shapes` are those of its input tensors, and `variables` are by their nodes' names."""
    nodes = {node.name: node for node in graph.node}
    for name, shape in shapes.items():
        nodes[node_of(name)].attr["shape"].shape.CopyFrom(tf.TensorShape(shape).as_proto())
    for node in graph.node:
        if node.op == "ReadVariableOp" or node.name in variables:  # or a tensor that the model captured
            holder = node
            while holder.name not in variables:
                holder = nodes[node_of(holder.input[0])]
            value = tf.make_tensor_proto(np.asarray(variables[holder.name]))
            attributes = {"dtype": {"type": value.dtype}, "value": {"tensor": value}}
            node.CopyFrom(tf.compat.v1.NodeDef(name=node.name, op="Const", attr=attributes))
    graph = _optimized(needed(graph, [output]), [*shapes, output], "constfold")
    logging.getLogger("tf2onnx").setLevel(logging.CRITICAL)
    # Outside a graph, tf2onnx would register a branch's functions with the process, where names can clash.
    with loaded(flat(graph, output)).as_default() as source:
        # An op that tf2onnx lacks stays in, for the importer to name with its layer.
        converted = process_tf_graph(source, True, opset=17, input_names=list(shapes), output_names=[output])
    for node in [node for node in converted.get_nodes() if node.type == "Erfc"]:
        _as_erf(converted, node)
    converted.topological_sort(converted.get_nodes())
    proto: onnx.ModelProto = converted.make_model("")
    return proto


def _as_erf(graph: Any, node: Any) -> None:
    """TensorFlow's GELU uses Erfc, which ONNX lacks. It is 1 + erf(-x)."""
    negated = graph.make_node("Neg", [node.input[0]], name=f"{node.name}_neg")
    erf = graph.make_node("Erf", negated.output, name=f"{node.name}_erf")
    node.type = "Add"
    graph.replace_inputs(node, [*erf.output, *graph.make_const(f"{node.name}_one", np.ones((), "f4")).output])
