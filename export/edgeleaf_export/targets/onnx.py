"""ONNX, with int8 layers as QuantizeLinear and DequantizeLinear pairs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from edgeleaf_export.ir import BOUNDS, FEATURES, INPUT, Array, Graph, Layer, QuantParams
from edgeleaf_runtime.engines import import_onnxruntime

OPSET = 13  # the first with per-channel scales
IR_VERSION = 7
PLANES = (0, 3, 1, 2)  # from channels last to channels first
OUTPUT, SECOND_OUTPUT = "probabilities", "familiarity"


class OnnxWriter:
    affine_as_conv = True  # in int8

    def __init__(self, graph: Graph, half: bool = False) -> None:
        self.graph, self.half = graph, half
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.values: dict[str, str] = {}  # layer -> its output, as float
        self.codes: dict[str, str] = {}  # layer -> its output, as uint8
        for layer in (*graph.layers, *graph.familiarity):
            self.write(layer)

    def node(self, op: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"{op}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [output], output, **attributes))
        return output

    def constant(self, value: Any, dtype: Any = np.float32) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def weights(self, value: Array) -> str:
        if self.half:
            return self.node("Cast", self.constant(value, np.float16), to=TensorProto.FLOAT)
        return self.constant(value)

    def scale_and_zero(self, quant: QuantParams | None) -> tuple[str, str]:
        assert quant is not None
        # The same values as int8, moved by 128: x86 kernels are fastest on unsigned activations.
        return self.constant(quant.scale), self.constant(quant.zero_point + 128, np.uint8)

    def read(self, name: str, int8: bool) -> str:
        source = self.graph[name]
        if not int8 and not source.int8:
            return self.values[name]
        if name not in self.codes:
            self.codes[name] = self.node(
                "QuantizeLinear", self.values[name], *self.scale_and_zero(source.quant)
            )
        return self.node("DequantizeLinear", self.codes[name], *self.scale_and_zero(source.quant))

    def inputs(self, layer: Layer) -> list[str]:
        return [self.read(name, layer.int8) for name in layer.inputs]

    def write(self, layer: Layer) -> None:
        value = KERNELS[layer.op](self, layer)
        if layer.activation == "relu":
            value = self.node("Relu", value)
        elif layer.activation:
            value = self.node("Clip", value, *map(self.constant, BOUNDS[layer.activation]))
        self.values[layer.name] = value

    def photo(self, layer: Layer) -> str:
        planes = self.node("Transpose", INPUT, perm=PLANES)
        if layer.int8:
            return self.codes.setdefault(INPUT, planes)
        value = self.node("Cast", planes, to=TensorProto.FLOAT)
        return self.node("Sub", value, self.constant(layer.offset)) if layer.offset else value

    def window(self, op: str, layer: Layer, *operands: str, **attributes: Any) -> str:
        attributes |= {"kernel_shape": layer.kernel, "strides": layer.stride, "pads": layer.pads}
        return self.node(op, *operands, **attributes)

    def convolution(self, layer: Layer) -> str:
        (value,) = self.inputs(layer)
        if layer.is_affine and not (layer.int8 and self.affine_as_conv):
            scaled = self.node("Mul", value, self.weights(layer.weight.reshape(1, -1, 1, 1)))
            return self.node("Add", scaled, self.weights(layer.bias.reshape(1, -1, 1, 1)))
        return self.window("Conv", layer, value, *self.parameters(layer), group=layer.groups)

    def global_max(self, layer: Layer) -> str:
        return self.node("MaxPool", *self.inputs(layer), kernel_shape=self.graph.shapes[layer.inputs[0]][:2])

    def pad(self, layer: Layer) -> str:
        pads = [0, 0, *layer.pads[:2], 0, 0, *layer.pads[2:]]
        return self.node("Pad", *self.inputs(layer), self.constant(pads, np.int64))

    def resize(self, layer: Layer, mode: str) -> str:
        height, width, channels = self.graph.shapes[layer.name]
        sizes = self.constant([1, channels, height, width], np.int64)
        return self.node("Resize", *self.inputs(layer), "", "", sizes, mode=mode)

    def reshape(self, layer: Layer) -> str:
        pixels = self.node("Transpose", *self.inputs(layer), perm=(0, 2, 3, 1))
        shape = self.constant([1, *self.graph.shapes[layer.name]], np.int64)
        return self.node("Transpose", self.node("Reshape", pixels, shape), perm=PLANES)

    def hardswish(self, layer: Layer) -> str:
        (value,) = self.inputs(layer)
        return self.node("Mul", value, self.node("HardSigmoid", value, alpha=1 / 6, beta=0.5))

    def gelu(self, layer: Layer) -> str:
        (value,) = self.inputs(layer)
        erf = self.node("Erf", self.node("Div", value, self.constant(2**0.5)))
        doubled = self.node("Mul", value, self.node("Add", erf, self.constant(1)))
        return self.node("Mul", doubled, self.constant(0.5))

    def parameters(self, layer: Layer) -> list[str]:
        if not layer.int8:
            return [self.weights(layer.weight.transpose(0, 3, 1, 2)), self.weights(layer.bias)]
        source = self.graph[layer.inputs[0]].quant
        assert source is not None
        stored: list[tuple[Array, Array]] = [
            (layer.integer_weight().transpose(0, 3, 1, 2), layer.weight_scale),
            (layer.integer_bias(source), layer.weight_scale * np.float32(source.scale)),
        ]
        return [
            self.node(
                "DequantizeLinear",
                self.constant(codes, codes.dtype),
                self.constant(scale),
                self.constant(np.zeros(len(scale)), codes.dtype),
                axis=0,
            )
            for codes, scale in stored
        ]

    def classifier(self) -> bytes:
        graph, last = self.graph, self.graph.output.name
        self.node("Softmax", self.node("Flatten", self.read(last, False)), output=OUTPUT)
        outputs = {OUTPUT: graph.shapes[last][2]}
        if graph.familiarity:
            self.node("Flatten", self.read(graph.familiarity[-1].name, False), output=SECOND_OUTPUT)
            outputs[SECOND_OUTPUT] = 1
        return self.finish(outputs)

    def finish(self, outputs: dict[str, int]) -> bytes:
        shapes = self.graph.shapes
        sources = [helper.make_tensor_value_info(INPUT, TensorProto.UINT8, [1, *shapes[INPUT]])]
        if FEATURES in shapes and self.graph[FEATURES].op == "features":
            sources.append(helper.make_tensor_value_info(FEATURES, TensorProto.FLOAT, shapes[FEATURES][1:]))
        results = [helper.make_tensor_value_info(k, TensorProto.FLOAT, [1, n]) for k, n in outputs.items()]
        body = helper.make_graph(self.nodes, "edgeleaf", sources, results, self.constants)
        opsets = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(body, opset_imports=opsets, ir_version=IR_VERSION, producer_name="edgeleaf")
        data: bytes = model.SerializeToString()
        return data


Kernel = Callable[[OnnxWriter, Layer], str]


def _node(op: str, **attributes: Any) -> Kernel:
    return lambda writer, layer: writer.node(op, *writer.inputs(layer), **attributes)


KERNELS: dict[str, Kernel] = {
    "input": lambda writer, layer: writer.photo(layer),
    "features": lambda writer, _: writer.node("Unsqueeze", FEATURES, writer.constant([2, 3], np.int64)),
    "conv": OnnxWriter.convolution,
    "grouped": OnnxWriter.convolution,
    "depthwise": OnnxWriter.convolution,
    "add": _node("Add"),
    "mul": _node("Mul"),
    "concat": _node("Concat", axis=1),
    "maxpool": lambda writer, layer: writer.window("MaxPool", layer, *writer.inputs(layer)),
    "avgpool": lambda writer, layer: writer.window("AveragePool", layer, *writer.inputs(layer)),
    "mean": _node("GlobalAveragePool"),
    "max": OnnxWriter.global_max,
    "pad": OnnxWriter.pad,
    "upsample": lambda writer, layer: writer.resize(layer, "nearest"),
    "resize": lambda writer, layer: writer.resize(layer, "linear"),
    "reshape": OnnxWriter.reshape,
    "softmax": _node("Softmax", axis=1),
    "sigmoid": _node("Sigmoid"),
    "tanh": _node("Tanh"),
    "elu": _node("Elu"),
    "hardswish": OnnxWriter.hardswish,
    "gelu": OnnxWriter.gelu,
    "erf": _node("Erf"),
    "softplus": _node("Softplus"),
}


def write_onnx(graph: Graph, half: bool = False) -> bytes:
    """`half` stores float weights as float16."""
    return OnnxWriter(graph, half).classifier()


def probe_onnx(graph: Graph, names: Sequence[str]) -> bytes:
    """A model whose outputs are the named tensors, each averaged over its pixels."""
    writer, outputs = OnnxWriter(graph), {}
    for name in names:
        mean = writer.node("GlobalAveragePool", writer.read(name, False))
        outputs[writer.node("Flatten", mean)] = graph.shapes[name][2]
    return writer.finish(outputs)


def to_float16(model: bytes) -> bytes:
    """A float32 model that computes in float16, for GPUs. Its input and output keep their types."""
    import_onnxruntime()
    from onnxruntime.transformers.float16 import convert_float_to_float16
    from onnxruntime.transformers.onnx_model import OnnxModel

    converted = OnnxModel(convert_float_to_float16(onnx.load_from_string(model), keep_io_types=True))
    converted.topological_sort()
    data: bytes = converted.model.SerializeToString()
    return data
