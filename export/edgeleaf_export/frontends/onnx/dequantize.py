"""A package's ONNX file as a float graph, which has gradients.

The weights are the package's own. The tensors between layers are no longer rounded or clipped to int8.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from edgeleaf_export.frontends.onnx.model import import_onnx
from edgeleaf_export.ir import Array, Graph


def read_back(data: bytes) -> Graph:
    model = onnx.load_from_string(data)
    source = model.graph
    constants = {each.name: numpy_helper.to_array(each) for each in source.initializer}
    unrounded: dict[str, str] = {}  # the output of a rounding step -> the value before it
    nodes = []
    for node in source.node:
        first, output = node.input[0], node.output[0]
        if node.op_type == "QuantizeLinear" or (node.op_type == "DequantizeLinear" and first in unrounded):
            unrounded[output] = unrounded.get(first, first)
        elif node.op_type == "Cast" and first in constants:  # float16 weights
            constants[output] = constants[first].astype(np.float32)
        elif node.op_type == "DequantizeLinear" and first in constants:
            constants[output] = _dequantized(*(constants[name] for name in node.input))
        elif node.op_type == "DequantizeLinear":  # the photo's own bytes
            constants[f"{output}/zero"] = constants[node.input[2]].astype(np.float32)
            nodes += [
                helper.make_node("Cast", [first], [f"{output}/float"], to=onnx.TensorProto.FLOAT),
                helper.make_node("Sub", [f"{output}/float", f"{output}/zero"], [f"{output}/centred"]),
                helper.make_node("Mul", [f"{output}/centred", node.input[1]], [output]),
            ]
        else:
            node.input[:] = [unrounded.get(name, name) for name in node.input]
            nodes.append(node)

    weights = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    # The importer reads only the nodes that the first output needs.
    body = helper.make_graph(nodes, source.name, source.input, source.output[:1], weights)
    return import_onnx(
        helper.make_model(body, opset_imports=model.opset_import, ir_version=model.ir_version)
    ).graph


def _dequantized(codes: Array, scale: Array, zero: Array) -> Array:
    along = (-1,) + (1,) * (codes.ndim - 1) if scale.ndim else ()  # the writer's scales are along axis 0
    values: Array = (codes.astype(np.float32) - zero.reshape(along)) * scale.reshape(along)
    return values.astype(np.float32)
