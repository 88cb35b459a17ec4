"""OpenVINO's own format, which it reads from our ONNX graph."""

import tempfile
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from onnx import TensorProto

from edgeleaf_export.ir import INPUT, NO_PADS, Graph, Layer, QuantParams
from edgeleaf_export.passes.gated_activations import swish_copy
from edgeleaf_export.targets.onnx import PLANES, OnnxWriter
from edgeleaf_runtime.engines import import_openvino
from edgeleaf_runtime.errors import EdgeleafError


class _Writer(OnnxWriter):
    """The same model, in the forms for which OpenVINO picks its fastest kernels."""

    # It fuses Mul, Add, Relu and the rounding into one loop, which beats its depthwise kernel.
    affine_as_conv = False

    def __init__(self, graph: Graph, half: bool) -> None:
        (first, *others), photo = graph.users[INPUT], graph[INPUT]
        self.stem = first if photo.int8 and first.int8 and first.mixes and not others else None
        super().__init__(graph, half)

    def read(self, name: str, int8: bool) -> str:
        source = self.graph[name]
        # Already quantized, and rounding a concatenation again can crash OpenVINO.
        if (source.int8 and source.facts.channels == "concat") or (self.stem and name == INPUT):
            return self.values[name]
        return super().read(name, int8)

    def photo(self, layer: Layer) -> str:
        if not self.stem:  # it uses int8 kernels only after a rounding step, so it is given no bytes
            return super().photo(replace(layer, int8=False))
        # The first convolution is int8 only if it has no padding, and the rounding precedes the transpose.
        pixels, (top, left, bottom, right) = INPUT, self.stem.pads
        if self.stem.pads != NO_PADS:
            pads = self.constant([0, top, left, 0, 0, bottom, right, 0], np.int64)
            pixels = self.node("Pad", pixels, pads, self.constant(layer.offset, np.uint8))
        parameters = self.scale_and_zero(QuantParams(1.0, -128))
        codes = self.node("QuantizeLinear", self.node("Cast", pixels, to=TensorProto.FLOAT), *parameters)
        return self.node("Transpose", self.node("DequantizeLinear", codes, *parameters), perm=PLANES)

    def write(self, layer: Layer) -> None:
        if layer is self.stem:
            bias = layer.bias - self.graph[INPUT].offset * layer.weight.sum((1, 2, 3), np.float64)
            layer = replace(layer, pads=NO_PADS, bias=bias)
        if layer.int8 and (copy := swish_copy(self.graph, layer)):
            # As one function of the unrounded value, a Swish runs inside the convolution before it.
            gain = copy.weight.reshape(1, -1, 1, 1)
            value = self.node("Mul", self.values[layer.inputs[0]], self.constant(gain))
            swish = self.node("Mul", value, self.node("Sigmoid", value))
            self.values[layer.name] = self.node("Mul", swish, self.constant(1 / gain))
        else:
            super().write(layer)


def write_openvino(graph: Graph, half: bool = False) -> tuple[bytes, bytes]:
    """model.xml and model.bin."""
    openvino = import_openvino()
    model = openvino.Core().read_model(_Writer(graph, half).classifier())
    if not any(layer.int8 for layer in graph.layers):  # a layer fused on loading would lose its precision
        import_module("openvino._offline_transformations").apply_moc_transformations(model, cf=False)
    _downgrade_resizes(model)
    with tempfile.TemporaryDirectory() as folder:
        xml = Path(folder) / "model.xml"
        try:
            openvino.save_model(model, xml, compress_to_fp16=half)
        except RuntimeError as error:  # it saves only to files, and does not pass on the system's error
            raise EdgeleafError(
                f"OpenVINO could not write to {xml.parents[1]}, so that disk is probably full. "
                "Free some space, or set TMPDIR to another folder."
            ) from error
        return _in_float32(xml.read_bytes()), xml.with_suffix(".bin").read_bytes()


def _downgrade_resizes(model: Any) -> None:
    """On loading, OpenVINO swaps a resize for an older op, which would lose its precision."""
    make = import_module("openvino.utils.node_factory").NodeFactory("opset4").create
    for op in (each for each in model.get_ops() if each.get_type_name() == "Interpolate"):
        sizes_scales_axes = np.array(op.output(0).shape)[2:], np.ones(2, np.float32), np.array([2, 3])
        constants = map(import_module("openvino.opset4").constant, sizes_scales_axes)
        older = make("Interpolate", [op.input_value(0), *constants], op.get_attributes())
        import_module("openvino.utils").replace_node(op, older)


def _in_float32(xml: bytes) -> bytes:
    """Left alone, OpenVINO computes in 16 bits where it can. A file can forbid that only layer by layer."""
    net = ElementTree.fromstring(xml)
    for layer in net.iterfind("layers/layer"):
        mark = _child(_child(layer, "rt_info"), "attribute", name="DisablePrecisionConversion", version="0")
        mark.set("value", "dynamic:f16,bf16")
    return bytes(ElementTree.tostring(net))


def _child(parent: ElementTree.Element, tag: str, **keys: str) -> ElementTree.Element:
    found = parent.find(tag + "".join(f"[@{key}='{value}']" for key, value in keys.items()))
    return ElementTree.SubElement(parent, tag, keys) if found is None else found
