"""Each engine's writer."""

from collections.abc import Callable

from edgeleaf_export.ir import Graph
from edgeleaf_export.targets.litert import beyond_tflite, write_tflite
from edgeleaf_export.targets.onnx import write_onnx
from edgeleaf_export.targets.openvino import write_openvino

# Engine -> the contents of its files, given a graph and whether float weights are stored as float16.
WRITERS: dict[str, Callable[[Graph, bool], list[bytes]]] = {
    "litert": lambda graph, half: [write_tflite(graph, half)],
    "openvino": lambda graph, half: list(write_openvino(graph, half)),
    "onnxruntime": lambda graph, half: [write_onnx(graph, half)],
}


def first_engine(graph: Graph) -> str:
    """The engine on which the search runs a graph."""
    return "onnxruntime" if beyond_tflite(graph) else "litert"
