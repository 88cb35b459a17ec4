"""TFLite, using the ops that XNNPACK runs wherever it has one, at versions that tflite-runtime 2.14 knows."""

from dataclasses import replace
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from edgeleaf_export.graph import (
    FUNCTIONS,
    INPUT,
    MEASURES,
    NO_PADS,
    WEIGHTED,
    Array,
    Graph,
    Layer,
    Quant,
    Shape,
    same_pads,
)
from edgeleaf_export.writers.flatbuffer import Flatbuffer

MAX_CONCAT = 4  # XNNPACK's limit
FUNCTION_OPS = {
    "sigmoid": "LOGISTIC",
    "tanh": "TANH",
    "elu": "ELU",
    "hardswish": "HARD_SWISH",
    "gelu": "GELU",
}


class _Writer:
    def __init__(self, graph: Graph, half: bool) -> None:
        self.graph, self.half, self.file = graph, half, Flatbuffer()
        self.sources = [self.file.tensor((1, *graph.shapes[INPUT]), np.uint8, scale=1.0, name=INPUT)]
        self.written: dict[tuple[str, bool], int] = {}  # (layer, as int8) -> tensor
        for layer in (*graph.layers, *graph.familiarity):
            self.written[layer.name, layer.int8] = self.write(layer)

    def map(self, shape: Shape, quant: Quant | None) -> int:
        if quant is None:
            return self.file.tensor((1, *shape), np.float32)
        return self.file.tensor((1, *shape), np.int8, quant.scale, quant.zero_point)

    def result(self, layer: Layer) -> int:
        return self.map(self.graph.shapes[layer.name], layer.quant if layer.int8 else None)

    def read(self, name: str, int8: bool) -> int:
        if (name, int8) not in self.written:
            converted = self.result(replace(self.graph[name], int8=int8))
            op = "QUANTIZE" if int8 else "DEQUANTIZE"
            self.written[name, int8] = self.file.op(op, [self.written[name, not int8]], converted)
        return self.written[name, int8]

    def weights(self, value: Array) -> int:
        if not self.half:
            return self.file.constant(value.astype(np.float32))
        stored = self.file.constant(value.astype(np.float16))
        return self.file.op("DEQUANTIZE", [stored], self.file.tensor(value.shape, np.float32))

    def write(self, layer: Layer) -> int:
        if layer.op == "input":
            return self.input(layer)
        if layer.op == "measures":
            self.sources.append(
                self.file.tensor((1, self.graph.shapes[MEASURES][2]), np.float32, name=MEASURES)
            )
            return self.reshape(self.sources[-1], self.result(layer))
        if layer.op == "max":
            layer = replace(layer, op="maxpool", kernel=self.graph.shapes[layer.inputs[0]][:2])
        inputs = [self.read(name, layer.int8) for name in layer.inputs]
        activation = getattr(schema.ActivationFunctionType, layer.activation.upper() or "NONE")
        fused = {"fusedActivationFunction": activation}
        if layer.is_affine and not layer.int8:
            scaled = self.file.op("MUL", [inputs[0], self.weights(layer.weight.ravel())], self.result(layer))
            return self.file.op("ADD", [scaled, self.weights(layer.bias)], self.result(layer), **fused)
        if layer.op in WEIGHTED:
            source, window = self.window(layer, inputs[0])
            op, options = (
                ("CONV_2D", {}) if layer.op == "conv" else ("DEPTHWISE_CONV_2D", {"depthMultiplier": 1})
            )
            operands = [source, *self.parameters(layer)]
            return self.file.op(op, operands, self.result(layer), **window, **fused, **options)
        if layer.op in ("maxpool", "avgpool"):
            source, window = self.window(layer, inputs[0])
            op = "MAX_POOL_2D" if layer.op == "maxpool" else "AVERAGE_POOL_2D"
            size = {"filterHeight": layer.kernel[0], "filterWidth": layer.kernel[1]}
            return self.file.op(op, [source], self.result(layer), **window, **size)
        if layer.op == "mean":
            axes = self.file.constant(np.array([1, 2], np.int32))
            return self.file.op("MEAN", [inputs[0], axes], self.result(layer), keepDims=True)
        if layer.op == "pad":
            return self.pad(layer, inputs[0])
        if layer.op == "concat":
            return self.concat(layer, inputs)
        if layer.op == "reshape":
            return self.reshape(inputs[0], self.result(layer))
        if layer.op in ("upsample", "resize"):
            operands = [inputs[0], self.file.constant(np.array(self.graph.shapes[layer.name][:2], np.int32))]
            if layer.op == "resize":
                return self.file.op("RESIZE_BILINEAR", operands, self.result(layer), halfPixelCenters=True)
            return self.file.op("RESIZE_NEAREST_NEIGHBOR", operands, self.result(layer))
        if layer.op == "softmax":
            return self.file.op("SOFTMAX", inputs, self.result(layer), beta=1.0)
        if layer.op in FUNCTIONS:
            return self.file.op(FUNCTION_OPS[layer.op], inputs, self.result(layer))
        return self.file.op(layer.op.upper(), inputs, self.result(layer), **fused)

    def reshape(self, source: int, result: int) -> int:
        shape = self.file.tensors[result].shape
        operands = [source, self.file.constant(np.array(shape, np.int32))]
        return self.file.op("RESHAPE", operands, result, newShape=shape)

    def input(self, layer: Layer) -> int:
        # By way of float, because XNNPACK takes these steps and leaves uint8 to int8 to a slower kernel.
        shape = self.graph.shapes[INPUT]
        pixels = self.file.op("DEQUANTIZE", self.sources[:1], self.map(shape, None))
        if layer.offset:
            shift = self.file.constant(np.array([-layer.offset], np.float32))
            pixels = self.file.op("ADD", [pixels, shift], self.map(shape, None))
        return self.file.op("QUANTIZE", [pixels], self.result(layer)) if layer.int8 else pixels

    def parameters(self, layer: Layer) -> list[int]:
        axis = 0 if layer.op == "conv" else 3  # where TFLite keeps the output channels
        if not layer.int8:
            return [self.weights(layer.weight.swapaxes(0, axis)), self.weights(layer.bias)]
        source = self.graph[layer.inputs[0]].quant
        assert source is not None
        return [
            self.file.constant(layer.integer_weight().swapaxes(0, axis), layer.weight_scale, axis=axis),
            self.file.constant(layer.integer_bias(source), layer.weight_scale * source.scale),
        ]

    def window(self, layer: Layer, source: int) -> tuple[int, dict[str, Any]]:
        """TFLite pads only as SAME does: any other padding takes an op of its own."""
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
            return self.file.op("PAD", [source, pads], padded)
        if quant is None:
            lowest = self.file.constant(np.array([np.finfo(np.float32).min]))
        else:
            lowest = self.file.constant(np.array([-128], np.int8), quant.scale, quant.zero_point)
        return self.file.op("PADV2", [source, pads, lowest], padded)

    def concat(self, layer: Layer, inputs: list[int]) -> int:
        height, width, _ = self.graph.shapes[layer.name]
        first, rest = inputs[:MAX_CONCAT], inputs[MAX_CONCAT:]
        channels = sum(self.file.tensors[index].shape[3] for index in first)
        result = self.map((height, width, channels), layer.quant if layer.int8 else None)
        joined = self.file.op("CONCATENATION", first, result, axis=3)
        return self.concat(layer, [joined, *rest]) if rest else joined


def write_tflite(graph: Graph, half: bool = False, metadata: bytes | None = None) -> bytes:
    """`half` stores float weights as float16."""
    writer = _Writer(graph, half)
    file, shape = writer.file, [1, graph.shapes[graph.output.name][2]]
    logits = writer.reshape(writer.read(graph.output.name, False), file.tensor(shape, np.float32))
    results = [file.op("SOFTMAX", [logits], file.tensor(shape, np.float32, name="probabilities"), beta=1.0)]
    if graph.familiarity:
        second = file.tensor((1, 1), np.float32, name="familiarity")
        results.append(writer.reshape(writer.read(graph.familiarity[-1].name, False), second))
    return file.finish(writer.sources, results, metadata)


def beyond_tflite(graph: Graph) -> list[Layer]:
    """The layers that TFLite has no op for."""
    return [layer for layer in graph.layers if layer.op in FUNCTIONS and layer.op not in FUNCTION_OPS]
