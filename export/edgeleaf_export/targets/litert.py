"""TFLite, using the ops that XNNPACK runs wherever it has one, at versions that tflite-runtime 2.14 knows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from edgeleaf_export.ir import FEATURES, INPUT, NO_PADS, Array, Graph, Layer, QuantParams, Shape, same_pads
from edgeleaf_export.targets.flatbuffer import Builtin, Flatbuffer

MAX_CONCAT = 4  # XNNPACK's limit
ADD, MUL, SOFTMAX = Builtin("ADD", "Add"), Builtin("MUL", "Mul"), Builtin("SOFTMAX", "Softmax")
QUANTIZE, DEQUANTIZE = Builtin("QUANTIZE", "Quantize", 1, 1), Builtin("DEQUANTIZE", "Dequantize", 3, 2)
DEPTHWISE = Builtin("DEPTHWISE_CONV_2D", "DepthwiseConv2D", 1, 3)
MAX_POOL = Builtin("MAX_POOL_2D", "Pool2D")


class _Writer:
    def __init__(self, graph: Graph, half: bool) -> None:
        self.graph, self.half, self.file = graph, half, Flatbuffer()
        self.sources = [self.file.tensor((1, *graph.shapes[INPUT]), np.uint8, scale=1.0, name=INPUT)]
        self.written: dict[tuple[str, bool], int] = {}  # (layer, as int8) -> tensor
        for layer in (*graph.layers, *graph.familiarity):
            kernel = KERNELS[layer.op]
            assert kernel, f"TFLite has no {layer.op}"
            self.written[layer.name, layer.int8] = kernel(self, layer)

    def map(self, shape: Shape, quant: QuantParams | None) -> int:
        if quant is None:
            return self.file.tensor((1, *shape), np.float32)
        return self.file.tensor((1, *shape), np.int8, quant.scale, quant.zero_point)

    def result(self, layer: Layer) -> int:
        return self.map(self.graph.shapes[layer.name], layer.quant if layer.int8 else None)

    def read(self, name: str, int8: bool) -> int:
        if (name, int8) not in self.written:
            converted = self.result(replace(self.graph[name], int8=int8))
            op = QUANTIZE if int8 else DEQUANTIZE
            self.written[name, int8] = self.file.op(op, [self.written[name, not int8]], converted)
        return self.written[name, int8]

    def weights(self, value: Array) -> int:
        if not self.half:
            return self.file.constant(value.astype(np.float32))
        stored = self.file.constant(value.astype(np.float16))
        return self.file.op(DEQUANTIZE, [stored], self.file.tensor(value.shape, np.float32))

    def inputs(self, layer: Layer) -> list[int]:
        return [self.read(name, layer.int8) for name in layer.inputs]

    def op(self, op: Builtin, layer: Layer, operands: list[int], **options: Any) -> int:
        """The op that gives the layer's output."""
        if "activation" in layer.facts.attributes:
            fused = getattr(schema.ActivationFunctionType, layer.activation.upper() or "NONE")
            options["fusedActivationFunction"] = fused
        return self.file.op(op, operands, self.result(layer), **options)

    def features(self, layer: Layer) -> int:
        self.sources.append(self.file.tensor(self.graph.shapes[FEATURES][1:], np.float32, name=FEATURES))
        return self.reshape(self.sources[-1], self.result(layer))

    def convolution(self, layer: Layer, op: Builtin) -> int:
        source, options = self.window(layer)
        if op is DEPTHWISE:
            options["depthMultiplier"] = len(layer.weight) // layer.groups
        return self.op(op, layer, [source, *self.parameters(layer, 3 if op is DEPTHWISE else 0)], **options)

    def grouped(self, layer: Layer) -> int:
        by_channel = layer.weight.shape[3] == 1  # a depthwise convolution with a depth multiplier
        return self.convolution(layer, DEPTHWISE if by_channel else Builtin("CONV_2D", "Conv2D", 6, 6))

    def depthwise(self, layer: Layer) -> int:
        if layer.int8 or not layer.is_affine:
            return self.convolution(layer, DEPTHWISE)
        operands = [*self.inputs(layer), self.weights(layer.weight.ravel())]
        scaled = self.file.op(MUL, operands, self.result(layer))
        return self.op(ADD, layer, [scaled, self.weights(layer.bias)])

    def pool(self, layer: Layer, op: Builtin) -> int:
        source, options = self.window(layer)
        return self.op(
            op, layer, [source], filterHeight=layer.kernel[0], filterWidth=layer.kernel[1], **options
        )

    def global_max(self, layer: Layer) -> int:
        return self.pool(replace(layer, kernel=self.graph.shapes[layer.inputs[0]][:2]), MAX_POOL)

    def mean(self, layer: Layer) -> int:
        operands = [*self.inputs(layer), self.file.constant(np.array([1, 2], np.int32))]
        return self.op(Builtin("MEAN", "Reducer"), layer, operands, keepDims=True)

    def resize(self, layer: Layer, op: Builtin, **options: Any) -> int:
        size = self.file.constant(np.array(self.graph.shapes[layer.name][:2], np.int32))
        return self.op(op, layer, [*self.inputs(layer), size], **options)

    def reshape(self, source: int, result: int) -> int:
        shape = self.file.tensors[result].shape
        operands = [source, self.file.constant(np.array(shape, np.int32))]
        return self.file.op(Builtin("RESHAPE", "Reshape", 1, 1), operands, result, newShape=shape)

    def input(self, layer: Layer) -> int:
        # By way of float, because XNNPACK takes these steps and leaves uint8 to int8 to a slower kernel.
        shape = self.graph.shapes[INPUT]
        pixels = self.file.op(DEQUANTIZE, self.sources[:1], self.map(shape, None))
        if layer.offset:
            shift = self.file.constant(np.array([-layer.offset], np.float32))
            pixels = self.file.op(ADD, [pixels, shift], self.map(shape, None))
        return self.file.op(QUANTIZE, [pixels], self.result(layer)) if layer.int8 else pixels

    def parameters(self, layer: Layer, axis: int) -> list[int]:
        """`axis` is where the op keeps the output channels."""
        if not layer.int8:
            return [self.weights(layer.weight.swapaxes(0, axis)), self.weights(layer.bias)]
        source = self.graph[layer.inputs[0]].quant
        assert source is not None
        return [
            self.file.constant(layer.integer_weight().swapaxes(0, axis), layer.weight_scale, axis=axis),
            self.file.constant(layer.integer_bias(source), layer.weight_scale * source.scale),
        ]

    def window(self, layer: Layer) -> tuple[int, dict[str, Any]]:
        """TFLite pads only as SAME does: any other padding takes an op of its own."""
        (source,) = self.inputs(layer)
        same = layer.pads == same_pads(self.graph.shapes[layer.inputs[0]], layer.kernel, layer.stride)
        if not same and layer.pads != NO_PADS:
            source = self.pad(layer, source)
        padding = schema.Padding.SAME if same and layer.pads != NO_PADS else schema.Padding.VALID
        return source, {"padding": padding, "strideH": layer.stride[0], "strideW": layer.stride[1]}

    def pad(self, layer: Layer, source: int) -> int:
        top, left, bottom, right = layer.pads
        height, width, channels = self.graph.shapes[layer.inputs[0]]
        quant = self.graph[layer.inputs[0]].quant if layer.int8 else None
        padded = self.map((height + top + bottom, width + left + right, channels), quant)
        pads = self.file.constant(np.array([[0, 0], [top, bottom], [left, right], [0, 0]], np.int32))
        if layer.op != "maxpool" or self.graph.never_negative(layer.inputs[0]):
            return self.file.op(Builtin("PAD", "Pad"), [source, pads], padded)
        if quant is None:
            lowest = self.file.constant(np.array([np.finfo(np.float32).min]))
        else:
            lowest = self.file.constant(np.array([-128], np.int8), quant.scale, quant.zero_point)
        return self.file.op(Builtin("PADV2", "PadV2"), [source, pads, lowest], padded)

    def concat(self, layer: Layer, inputs: list[int]) -> int:
        height, width, _ = self.graph.shapes[layer.name]
        first, rest = inputs[:MAX_CONCAT], inputs[MAX_CONCAT:]
        channels = sum(self.file.tensors[index].shape[3] for index in first)
        result = self.map((height, width, channels), layer.quant if layer.int8 else None)
        joined = self.file.op(Builtin("CONCATENATION", "Concatenation"), first, result, axis=3)
        return self.concat(layer, [joined, *rest]) if rest else joined


Kernel = Callable[[_Writer, Layer], int]


def _plain(op: Builtin, **options: Any) -> Kernel:
    return lambda writer, layer: writer.op(op, layer, writer.inputs(layer), **options)


KERNELS: dict[str, Kernel | None] = {
    "input": _Writer.input,
    "features": _Writer.features,
    "conv": partial(_Writer.convolution, op=Builtin("CONV_2D", "Conv2D", 1, 3)),
    "grouped": _Writer.grouped,
    "depthwise": _Writer.depthwise,
    "add": _plain(ADD),
    "mul": _plain(MUL),
    "concat": lambda writer, layer: writer.concat(layer, writer.inputs(layer)),
    "maxpool": partial(_Writer.pool, op=MAX_POOL),
    "avgpool": partial(_Writer.pool, op=Builtin("AVERAGE_POOL_2D", "Pool2D")),
    "mean": _Writer.mean,
    "max": _Writer.global_max,
    "pad": lambda writer, layer: writer.pad(layer, *writer.inputs(layer)),
    "upsample": partial(_Writer.resize, op=Builtin("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor")),
    "resize": partial(
        _Writer.resize, op=Builtin("RESIZE_BILINEAR", "ResizeBilinear", 3, 3), halfPixelCenters=True
    ),
    "reshape": lambda writer, layer: writer.reshape(writer.inputs(layer)[0], writer.result(layer)),
    "softmax": _plain(SOFTMAX, beta=1.0),
    "sigmoid": _plain(Builtin("LOGISTIC", None)),
    "tanh": _plain(Builtin("TANH", None)),
    "elu": _plain(Builtin("ELU", None)),
    "hardswish": _plain(Builtin("HARD_SWISH", "HardSwish")),
    "gelu": _plain(Builtin("GELU", "Gelu")),
    "erf": None,  # TFLite has no such op
    "softplus": None,
}


def write_tflite(graph: Graph, half: bool = False, metadata: bytes | None = None) -> bytes:
    """`half` stores float weights as float16."""
    writer = _Writer(graph, half)
    file, shape = writer.file, [1, graph.shapes[graph.output.name][2]]
    logits = writer.reshape(writer.read(graph.output.name, False), file.tensor(shape, np.float32))
    results = [file.op(SOFTMAX, [logits], file.tensor(shape, np.float32, name="probabilities"), beta=1.0)]
    if graph.familiarity:
        second = file.tensor((1, 1), np.float32, name="familiarity")
        results.append(writer.reshape(writer.read(graph.familiarity[-1].name, False), second))
    return file.finish(writer.sources, results, metadata)


def beyond_tflite(graph: Graph) -> list[Layer]:
    """The layers that TFLite has no op for."""
    return [layer for layer in graph.layers if not KERNELS[layer.op]]
