"""Read an ONNX graph's nodes in turn, and name the layer of one that cannot be read."""

import re
from collections.abc import Iterator

import onnx
from onnx import helper, numpy_helper

from edgeleaf_export.frontends.onnx.arithmetic import ARITHMETIC
from edgeleaf_export.frontends.onnx.maps import MAPS
from edgeleaf_export.frontends.onnx.reader import Reader, Tensor, Unsupported, layer_name
from edgeleaf_export.frontends.onnx.windows import WINDOWS
from edgeleaf_export.ir import Array
from edgeleaf_runtime.errors import InputError, last_line

READERS = ARITHMETIC | MAPS | WINDOWS
STANDARD = ("", "ai.onnx")  # domains
LOGARITHMS = {"Log": "Identity", "LogSoftmax": "Softmax"}  # and what is left of each without it
NO_ARITHMETIC = ("Identity", "Cast", "Reshape", "Squeeze", "Constant")


def read_nodes(reader: Reader, graph: onnx.GraphProto) -> bool:
    """Up to the first output. Says whether that is a logarithm, which is then left out."""
    pending, logarithm = _opened(reader, graph, {graph.output[0].name}), False
    while pending:
        reader.node = node = pending.pop()
        op = node.op_type
        if op.startswith(("Random", "Bernoulli")):
            raise InputError(
                f"Layer {_known_name(node, pending)} is random, as in a model that was exported while in "
                "training mode. Call model.eval() and export it again."
            )
        try:
            if op in LOGARITHMS and reader.inputs():
                logarithm = all(each.op_type in NO_ARITHMETIC for each in pending)
                op = LOGARITHMS[op] if logarithm else op
            if op == "If":
                pending += _taken_branch(reader)
            else:
                reader.values.update(zip(node.output, _results(reader, op), strict=False))
        except Unsupported as error:
            raise InputError(
                f"Layer {_known_name(node, pending)} uses {f'{op} {error}'.strip()}, which edgeleaf cannot "
                "compile for any format (tflite, openvino or onnx). Replace that layer."
            ) from error
        except (ValueError, IndexError, KeyError, TypeError, RuntimeError) as error:
            raise InputError(
                f"Layer {_known_name(node, pending)} ({op}) does not fit its inputs: {last_line(error)}. "
                "Check the model, and --size if you gave it."
            ) from error
    return logarithm


def _opened(reader: Reader, graph: onnx.GraphProto, needed: set[str]) -> list[onnx.NodeProto]:
    """Takes in the graph's weights, and gives the nodes behind the `needed` values, the last first."""
    reader.values |= {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    nodes = []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            nodes.append(node)
            needed.update(_read_by(node))
    return nodes


def _read_by(node: onnx.NodeProto) -> Iterator[str]:
    """A branch reads the values around it without listing them."""
    yield from node.input
    for branch in (attribute.g for attribute in node.attribute):
        yield from (each.name for each in branch.output)
        for inner in branch.node:
            yield from _read_by(inner)


def _taken_branch(reader: Reader) -> list[onnx.NodeProto]:
    """Exporters branch on sizes that they left open, and those are known here."""
    branch = reader.attribute("then_branch" if reader.constant(0).item() else "else_branch")
    results = [each.name for each in branch.output]
    pairs = zip(results, reader.node.output, strict=True)
    copies = [helper.make_node("Identity", [inner], [outer]) for inner, outer in pairs]
    return [*copies, *_opened(reader, branch, set(results))]


def _results(reader: Reader, op: str) -> list[Tensor] | list[Array]:
    if reader.node.domain not in STANDARD or op in ("Loop", "Scan"):
        raise Unsupported
    if not reader.inputs() or op in ("Shape", "Size"):
        return reader.evaluate()
    if op not in READERS:
        raise Unsupported
    result = READERS[op](reader)
    return result if isinstance(result, list) else [result]


def _known_name(node: onnx.NodeProto, pending: list[onnx.NodeProto]) -> str:
    """tf2onnx only numbers the nodes that it adds, and leaves the layer's name on one that follows."""
    for later in reversed(pending):
        if re.fullmatch(r"\w+__\d+", node.name) and set(node.output).intersection(later.input):
            node = later
    return layer_name(node)
