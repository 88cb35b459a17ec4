"""Read an ONNX graph's nodes in turn, and name the layer of one that cannot be read."""

import onnx
from onnx import helper, numpy_helper

from edgeleaf_export.frontends.about import shown
from edgeleaf_export.frontends.network import NotCompilable
from edgeleaf_export.frontends.onnx.arithmetic import ARITHMETIC
from edgeleaf_export.frontends.onnx.maps import MAPS
from edgeleaf_export.frontends.onnx.protos import STANDARD, layer_name, nodes_behind
from edgeleaf_export.frontends.onnx.reader import Reader, Tensor, Unsupported
from edgeleaf_export.frontends.onnx.windows import WINDOWS
from edgeleaf_export.ir import Array
from edgeleaf_runtime.errors import InputError, last_line

READERS = ARITHMETIC | MAPS | WINDOWS
LOGARITHMS = {"Log": "Identity", "LogSoftmax": "Softmax"}  # and what is left of each without it
NO_ARITHMETIC = ("Identity", "Cast", "Reshape", "Flatten", "Squeeze", "Constant")


def read_nodes(reader: Reader, graph: onnx.GraphProto) -> bool:
    """Up to the first output. Says whether that is a logarithm, which is then left out."""
    pending, logarithm = _opened(reader, graph, [graph.output[0].name]), False
    while pending:
        reader.node = node = pending.pop()
        op = node.op_type
        vet(node, pending)
        try:
            if op in LOGARITHMS and reader.inputs():
                logarithm = all(each.op_type in NO_ARITHMETIC for each in pending)
                op = LOGARITHMS[op] if logarithm else op
            if op == "If":
                pending += _taken_branch(reader)
            else:
                reader.values.update(zip(node.output, _results(reader, op), strict=False))
        except Unsupported as error:
            raise NotCompilable(
                f"Layer {layer_name(node, pending)} uses {shown(f'{op} {error}'.strip())}, which edgeleaf "
                "cannot compile for any format (tflite, openvino or onnx)."
            ) from error
        except (ValueError, IndexError, KeyError, TypeError, RuntimeError) as error:
            raise NotCompilable(
                f"Layer {layer_name(node, pending)} ({shown(op)}) does not fit its inputs: "
                f"{shown(last_line(error))}."
            ) from error
    return logarithm


def vet(node: onnx.NodeProto, pending: list[onnx.NodeProto]) -> None:
    """Refuses what not even a teacher may hold: its answers must repeat, end, and need no other library."""
    if node.op_type.startswith(("Random", "Bernoulli", "Multinomial")):
        raise InputError(
            f"Layer {layer_name(node, pending)} is random, as in a model that was exported while in "
            "training mode. Call model.eval() and export it again."
        )
    if node.domain not in STANDARD or node.op_type in ("Loop", "Scan", "SequenceMap"):
        raise InputError(
            f"Layer {layer_name(node, pending)} uses {shown(node.op_type)}, and edgeleaf runs no loops and "
            "no ops from outside the ONNX standard. Replace that layer."
        )


def _opened(reader: Reader, graph: onnx.GraphProto, needed: list[str]) -> list[onnx.NodeProto]:
    """Takes in the graph's weights, and gives the nodes behind the `needed` values, the last first."""
    reader.values |= {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    return nodes_behind(graph, needed)


def _taken_branch(reader: Reader) -> list[onnx.NodeProto]:
    """Exporters branch on sizes that they left open, and those are known here."""
    branch = reader.attribute("then_branch" if reader.constant(0).item() else "else_branch")
    results = [each.name for each in branch.output]
    pairs = zip(results, reader.node.output, strict=True)
    copies = [helper.make_node("Identity", [inner], [outer]) for inner, outer in pairs]
    return [*copies, *_opened(reader, branch, results)]


def _results(reader: Reader, op: str) -> list[Tensor] | list[Array]:
    if not reader.inputs() or op in ("Shape", "Size"):
        return reader.evaluate()
    if op not in READERS:
        raise Unsupported
    result = READERS[op](reader)
    return result if isinstance(result, list) else [result]
