"""Questions about ONNX's own messages."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import onnx

from edgeleaf_export.frontends.about import shown

STANDARD = ("", "ai.onnx")  # domains


def inputs_of(proto: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    """Old exporters list the weights as inputs too."""
    weights = {each.name for each in proto.graph.initializer}
    return [each for each in proto.graph.input if each.name not in weights]


def opset_of(proto: onnx.ModelProto) -> int:
    return int(max(each.version for each in proto.opset_import if each.domain in STANDARD))


def sizes_of(value: onnx.ValueInfoProto) -> list[int]:
    """0 for a size that is left open."""
    return [max(each.dim_value, 0) for each in value.type.tensor_type.shape.dim]


def every(kind: Any, message: Any) -> Iterator[Any]:
    """Every message of this kind, however deep: subgraphs and attributes hold tensors too."""
    if isinstance(message, kind):
        yield message
    if not isinstance(message, onnx.TensorProto):  # listing its fields would copy the weights
        for field, value in message.ListFields():
            if field.message_type:
                for child in value if field.is_repeated else [value]:
                    yield from every(kind, child)


def nodes_behind(graph: onnx.GraphProto, values: Iterable[str]) -> list[onnx.NodeProto]:
    """Those that the values depend on, the last first."""
    nodes, needed = [], set(values)
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            nodes.append(node)
            # A branch reads the values around it without listing them.
            needed.update(name for each in every(onnx.NodeProto, node) for name in each.input if name)
            needed.update(each.name for each in every(onnx.ValueInfoProto, node))
    return nodes


def layer_name(node: onnx.NodeProto, pending: Sequence[onnx.NodeProto] = ()) -> str:
    """Exporters name a node model/layer/op: this is the part that the user knows.

    tf2onnx only numbers the nodes that it adds, and leaves the layer's name on one of those `pending`.
    """
    for later in reversed(pending):
        if re.fullmatch(r"\w+__\d+", node.name) and set(node.output).intersection(later.input):
            node = later
    return shown(str(node.name or node.op_type).split("/")[-2:][0] or node.op_type)
