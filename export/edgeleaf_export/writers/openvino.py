"""OpenVINO's own format, which it reads from our ONNX graph."""

import tempfile
from pathlib import Path

from edgeleaf_export.graph import Graph
from edgeleaf_export.writers.onnx import write_onnx
from edgeleaf_runtime.engines import import_openvino
from edgeleaf_runtime.errors import EdgeleafError


def write_openvino(graph: Graph, half: bool = False) -> tuple[bytes, bytes]:
    """model.xml and model.bin."""
    openvino = import_openvino()
    # OpenVINO fuses Mul, Add, Relu and the rounding into one loop, which beats its depthwise kernel.
    model = openvino.Core().read_model(write_onnx(graph, half, for_openvino=True))
    with tempfile.TemporaryDirectory() as folder:
        xml = Path(folder) / "model.xml"
        try:
            openvino.save_model(model, xml, compress_to_fp16=half)
        except RuntimeError as error:  # it saves only to files, and does not pass on the system's error
            raise EdgeleafError(
                f"OpenVINO could not write to {xml.parents[1]}, so that disk is probably full. "
                "Free some space, or set TMPDIR to another folder."
            ) from error
        return xml.read_bytes(), xml.with_suffix(".bin").read_bytes()
