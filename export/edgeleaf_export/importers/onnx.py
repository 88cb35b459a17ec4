"""Read an ONNX graph into layers, following where the channel axis goes so that transposes vanish."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import onnx_ir as ir

from edgeleaf_export.graph import (
    INPUT,
    NO_PADS,
    Activation,
    Array,
    Graph,
    Layer,
    Op,
    Shape,
    affine,
    output_shape,
    same_pads,
)
from edgeleaf_export.passes.fold import FOLDS
from edgeleaf_export.passes.rewrite import rewrite
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import Resize


@dataclass(frozen=True)
class Tensor:
    layer: str
    axes: str  # what each ONNX axis is, such as NCHW or NC
    shape: Shape


class Unsupported(Exception):
    """This use of the op has no layer."""


class Reader:
    """The layers read so far, and the ONNX node being read."""

    node: ir.Node

    def __init__(self, photo: ir.Value) -> None:
        assert photo.shape is not None
        _, height, width, _ = photo.shape.numpy()
        self.layers = {INPUT: Layer(INPUT, "input")}
        self.tensors = {photo: Tensor(INPUT, "NHWC", (height, width, 3))}

    def inputs(self) -> list[Tensor]:
        return [self.tensors[value] for value in self.node.inputs if value in self.tensors]

    def source(self, axes: str | None = None) -> Tensor:
        tensor = self.inputs()[0]
        if axes and tensor.axes != axes:
            raise Unsupported(f"on axes {tensor.axes}")
        return tensor

    def constant(self, index: int, default: Any = None) -> Array:
        value = self.node.inputs[index] if index < len(self.node.inputs) else None
        if value is None and default is not None:
            return np.asarray(default)
        tensor = ir.convenience.get_const_tensor(value) if value is not None else None
        if tensor is None:
            raise Unsupported("with a computed parameter")
        return tensor.numpy()

    def attribute(self, name: str, default: Any = None) -> Any:
        return self.node.attributes[name].value if name in self.node.attributes else default

    def name(self) -> str:
        # tf2onnx names a node model/layer/op: keep the part that the user knows.
        name = (self.node.name or self.node.op_type).split("/")[-2:][0]
        return name if name not in self.layers else f"{name}_{len(self.layers)}"

    def add(self, layer: Layer) -> Tensor:
        self.layers[layer.name] = layer
        inputs = self.inputs()
        if len({each.axes for each in inputs}) > 1:
            raise Unsupported("on inputs of different layouts")
        return Tensor(layer.name, inputs[0].axes, output_shape(layer, [each.shape for each in inputs]))

    def layer(self, op: Op, **fields: Any) -> Tensor:
        return self.add(Layer(self.name(), op, tuple(each.layer for each in self.inputs()), **fields))

    def affine(self, scale: Any, shift: Any, activation: Activation = "") -> Tensor:
        source = self.source()
        ones = np.ones(source.shape[2])
        return self.add(affine(self.name(), source.layer, scale * ones, shift * ones, activation))

    def window(self, kernel: tuple[int, int]) -> dict[str, Any]:
        source, stride = self.source("NCHW"), tuple(self.attribute("strides", (1, 1)))
        mode = self.attribute("auto_pad", "NOTSET")
        if (
            set(self.attribute("dilations", (1,))) != {1}
            or self.attribute("ceil_mode")
            or mode == "SAME_LOWER"
        ):
            raise Unsupported("with dilation or rounded-up sizes")
        pads = same_pads(source.shape, kernel, stride) if mode == "SAME_UPPER" else None
        return {"kernel": kernel, "stride": stride, "pads": pads or tuple(self.attribute("pads", NO_PADS))}


def _conv(reader: Reader) -> Tensor:
    weight, groups = reader.constant(1).transpose(0, 2, 3, 1), reader.attribute("group", 1)
    if groups > 1 and not (groups == len(weight) and weight.shape[3] == 1):
        raise Unsupported("with grouped channels")
    bias = reader.constant(2, np.zeros(len(weight), np.float32))
    op: Op = "depthwise" if groups > 1 else "conv"
    return reader.layer(op, weight=weight, bias=bias, **reader.window(weight.shape[1:3]))


def _dense(reader: Reader) -> Tensor:
    reader.source("NC")
    weight = reader.constant(1) if reader.attribute("transB") else reader.constant(1).T
    bias = reader.constant(2, 0.0) * reader.attribute("beta", 1.0) * np.ones(len(weight))
    weight = weight[:, None, None] * np.float32(reader.attribute("alpha", 1.0))
    return reader.layer("conv", weight=weight, bias=bias.astype(np.float32))


def _batch_norm(reader: Reader) -> Tensor:
    gamma, beta, mean, variance = (reader.constant(index).astype(np.float64) for index in range(1, 5))
    scale = gamma / np.sqrt(variance + reader.attribute("epsilon", 1e-5))
    return reader.affine(scale, beta - mean * scale)


def _arithmetic(reader: Reader) -> Tensor:
    op = reader.node.op_type
    if len(reader.inputs()) == 2:
        if op not in ("Add", "Mul") or len({each.shape[2] for each in reader.inputs()}) > 1:
            raise Unsupported("of these two feature maps")
        return reader.layer("add" if op == "Add" else "mul")
    tensor_first, axes = reader.node.inputs[0] in reader.tensors, reader.source().axes
    value = reader.constant(int(tensor_first)).astype(np.float64)
    sizes = (1,) * (len(axes) - value.ndim) + value.shape
    if len(sizes) > len(axes) or sizes[axes.index("C")] != value.size or (op == "Div" and not tensor_first):
        raise Unsupported("with this constant")
    value = value.ravel()
    if op == "Sub":
        return reader.affine(1, -value) if tensor_first else reader.affine(-1, value)
    return reader.affine(1, value) if op == "Add" else reader.affine(value if op == "Mul" else 1 / value, 0)


def _clip(reader: Reader) -> Tensor:
    if (reader.constant(1, -np.inf).item(), reader.constant(2, np.inf).item()) != (0, 6):
        raise Unsupported("to a range other than 0 to 6")
    return reader.affine(1, 0, "relu6")


def _concat(reader: Reader) -> Tensor:
    if reader.source().axes[reader.attribute("axis")] != "C" or len(reader.inputs()) < len(
        reader.node.inputs
    ):
        raise Unsupported("of anything but feature maps' channels")
    return reader.layer("concat")


def _pool(reader: Reader) -> Tensor:
    window = reader.window(tuple(reader.attribute("kernel_shape")))
    if reader.node.op_type == "MaxPool":
        return reader.layer("maxpool", **window)
    if window["pads"] != NO_PADS:
        raise Unsupported("with padding")
    return reader.layer("avgpool", **window)


def _mean(reader: Reader) -> Tensor:
    axes = reader.source().axes
    reduced = (
        (2, 3) if reader.node.op_type != "ReduceMean" else reader.attribute("axes") or reader.constant(1)
    )
    if sorted(axes[index] for index in reduced) != ["H", "W"]:
        raise Unsupported("over anything but height and width")
    mean = reader.layer("mean")
    return Tensor(mean.layer, axes if reader.attribute("keepdims", 1) else "NC", mean.shape)


def _pad(reader: Reader) -> Tensor:
    axes = reader.source().axes
    before, after = (
        dict(zip(axes, side, strict=True)) for side in reader.constant(1).reshape(2, -1).tolist()
    )
    if (
        reader.attribute("mode", "constant") != "constant"
        or reader.constant(2, 0)
        or before["C"]
        or after["C"]
    ):
        raise Unsupported("with anything but zeros around the image")
    return reader.layer("pad", pads=(before["H"], before["W"], after["H"], after["W"]))


def _transpose(reader: Reader) -> Tensor:
    source = reader.source()
    axes = "".join(source.axes[index] for index in reader.attribute("perm"))
    if axes not in ("NHWC", "NCHW"):
        raise Unsupported(f"to axes {axes}")
    return Tensor(source.layer, axes, source.shape)


def _reshape(reader: Reader) -> Tensor:
    source, shape = reader.source(), reader.node.outputs[0].shape
    channels = source.shape[2]
    layouts = {(1, channels): "NC", (1, channels, 1, 1): "NCHW", (1, 1, 1, channels): "NHWC"}
    if source.shape[:2] != (1, 1) or shape is None or tuple(shape) not in layouts:
        raise Unsupported("of anything but a pooled vector")
    return Tensor(source.layer, layouts[shape.numpy()], source.shape)


def _softmax(reader: Reader) -> Tensor:
    if any(use.node.op_type != "Identity" for use in reader.node.outputs[0].uses()):
        raise Unsupported("inside the network")
    return reader.source("NC")  # the writers add it back, in float


READERS: dict[str, Callable[[Reader], Tensor]] = {
    "Conv": _conv,
    "BatchNormalization": _batch_norm,
    "Relu": lambda reader: reader.affine(1, 0, "relu"),
    "Clip": _clip,
    "Concat": _concat,
    "Pad": _pad,
    "Transpose": _transpose,
    "Identity": Reader.source,
    "Softmax": _softmax,
    **dict.fromkeys(("Gemm", "MatMul"), _dense),
    **dict.fromkeys(("Add", "Sub", "Mul", "Div"), _arithmetic),
    **dict.fromkeys(("MaxPool", "AveragePool"), _pool),
    **dict.fromkeys(("GlobalAveragePool", "ReduceMean"), _mean),
    **dict.fromkeys(("Reshape", "Flatten", "Squeeze", "Unsqueeze"), _reshape),
}


def import_onnx(proto: onnx.ModelProto) -> Graph:
    """The graph of a model that takes one float [1, H, W, 3] photo, with its batch norms folded."""
    source = ir.from_proto(onnx.shape_inference.infer_shapes(proto)).graph
    reader = Reader(source.inputs[0])
    for reader.node in source:
        node = reader.node
        if not reader.inputs():
            continue
        try:
            if node.op_type not in READERS:
                raise Unsupported
            reader.tensors[node.outputs[0]] = READERS[node.op_type](reader)
        except Unsupported as error:
            op = f"{node.op_type} {error}".strip()
            raise InputError(
                f"Layer {reader.name()} uses {op}, which edgeleaf cannot compile. Replace that layer."
            ) from error
    height, width, _ = reader.tensors[source.inputs[0]].shape
    output = reader.layers[reader.tensors[source.outputs[0]].layer]
    layers = [layer for layer in reader.layers.values() if layer is not output]
    return rewrite(Graph(Resize(height, width), ()).with_layers([*layers, output]), FOLDS)
