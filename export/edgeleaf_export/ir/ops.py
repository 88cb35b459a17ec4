"""The op table: all that the passes, the quantizer and the cost model know about each op.

A new op takes a row here, and an entry in the importer, the interpreter and each writer.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from edgeleaf_export.ir.graph import Layer

Array = NDArray[Any]
Shape = tuple[int, int, int]

HUGE = 1e30  # stands for an unbounded value, and keeps interval arithmetic finite


class Op(NamedTuple):
    arity: int | None  # None is any number of inputs
    attributes: tuple[str, ...]  # the fields of Layer that it reads
    shape: Callable[[Layer, list[Shape]], Shape]
    # An output pixel comes from the same pixel, a window, all pixels, a resampling, or anywhere.
    pixels: Literal["same", "window", "all", "resample", "reorder"]
    # An output channel comes from all input channels, a group of them, the same one, the same one of each
    # input, the inputs' side by side, or from channels that cannot be followed.
    channels: Literal["mix", "group", "same", "sum", "product", "concat", "opaque"]
    bounds: Callable[[Layer, list[Array]], Array]  # [lowest, highest] of each channel, from its inputs'
    sign: Literal["kept", "positive", "any"]
    # What passes through it: a positive scale and a shift, only a scale, or nothing. Weights absorb both.
    commutes: Literal["affine", "scale", "nothing", "absorbs"]
    # Its int8 kernel rescales sums of weights, a product or its inputs; keeps its inputs' parameters while
    # it copies or blends values; has fixed output parameters; or is not in XNNPACK.
    quantization: Literal["weights", "product", "rescale", "copy", "blend", "fixed", "float"]
    cost: Literal["input", "conv", "depthwise", "value", "copy", "pool", "free"]


def same_pads(shape: Shape, kernel: tuple[int, int], stride: tuple[int, int]) -> tuple[int, int, int, int]:
    """What TensorFlow calls SAME: any odd pixel goes at the end."""
    rows, columns = (max(k - (size % s or s), 0) for size, k, s in zip(shape, kernel, stride, strict=False))
    return rows // 2, columns // 2, rows - rows // 2, columns - columns // 2


def _same(_: Layer, inputs: list[Shape]) -> Shape:
    """An input that is one pixel, or one channel, is broadcast."""
    height, width, channels = map(max, zip(*inputs, strict=True))
    return height, width, channels


def _windows(layer: Layer, inputs: list[Shape]) -> Shape:
    (height, width, channels), (top, left, bottom, right) = inputs[0], layer.pads
    return (
        (height + top + bottom - layer.kernel[0]) // layer.stride[0] + 1,
        (width + left + right - layer.kernel[1]) // layer.stride[1] + 1,
        len(layer.weight) or channels,
    )


def _stacked(layer: Layer, inputs: list[Shape]) -> Shape:
    return *_same(layer, inputs)[:2], sum(shape[2] for shape in inputs)


def _vector(_: Layer, inputs: list[Shape]) -> Shape:
    return 1, 1, inputs[0][2]


def _repeated(layer: Layer, inputs: list[Shape]) -> Shape:
    return inputs[0][0] * layer.factor[0], inputs[0][1] * layer.factor[1], inputs[0][2]


def _stated(layer: Layer, _: list[Shape]) -> Shape:
    assert layer.shape
    return layer.shape


def _resized(layer: Layer, inputs: list[Shape]) -> Shape:
    return *_stated(layer, inputs)[:2], inputs[0][2]


def _bytes(layer: Layer, _: list[Array]) -> Array:
    return np.array([[-layer.offset], [255.0 - layer.offset]])


def _kept(_: Layer, inputs: list[Array]) -> Array:
    return np.concatenate(inputs, axis=1)


def padded_bounds(layer: Layer, inputs: list[Array]) -> Array:
    low, high = inputs[0]
    return np.stack([np.minimum(low, 0), np.maximum(high, 0)] if any(layer.pads) else [low, high])


def _linear(layer: Layer, inputs: list[Array]) -> Array:
    low, high = padded_bounds(layer, inputs)
    centre, radius = layer.respond((low + high) / 2), layer.respond((high - low) / 2, np.abs(layer.weight))
    return np.asarray(np.stack([centre - radius, centre + radius]) + layer.bias)


def _sum(_: Layer, inputs: list[Array]) -> Array:
    return np.asarray(inputs[0] + inputs[1])


def _product(_: Layer, inputs: list[Array]) -> Array:
    corners = inputs[0][:, None] * inputs[1][None]
    return np.stack([corners.min((0, 1)), corners.max((0, 1))])


def _logistic(_: Layer, inputs: list[Array]) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -inputs[0])))


def _open(_: Layer, __: list[Array]) -> Array:
    return np.array([[-HUGE], [HUGE]])


WINDOW = ("kernel", "stride", "pads")  # pools ignore their padding, and the rest pad with zeros
FUSED = ("activation",)
CONV = ("weight", "bias", "weight_scale", *WINDOW, *FUSED)
GROUPED = (*CONV, "group_size")

OPS = {
    "input": Op(0, ("offset",), _stated, "same", "opaque", _bytes, "any", "nothing", "rescale", "input"),
    # The photo's handcrafted features, which the runtime computes and passes as a second input.
    "features": Op(1, ("shape",), _stated, "all", "opaque", _open, "any", "nothing", "float", "free"),
    "conv": Op(1, CONV, _windows, "window", "mix", _linear, "any", "absorbs", "weights", "conv"),
    "grouped": Op(1, GROUPED, _windows, "window", "group", _linear, "any", "absorbs", "weights", "conv"),
    "depthwise": Op(1, CONV, _windows, "window", "same", _linear, "any", "absorbs", "weights", "depthwise"),
    "add": Op(2, FUSED, _same, "same", "sum", _sum, "any", "scale", "rescale", "value"),
    "mul": Op(2, FUSED, _same, "same", "product", _product, "any", "scale", "product", "value"),
    "concat": Op(None, (), _stacked, "same", "concat", _kept, "kept", "affine", "copy", "copy"),
    "maxpool": Op(1, WINDOW, _windows, "window", "same", _kept, "kept", "affine", "copy", "pool"),
    "avgpool": Op(1, WINDOW, _windows, "window", "same", _kept, "kept", "affine", "float", "pool"),
    "mean": Op(1, (), _vector, "all", "same", _kept, "kept", "affine", "rescale", "value"),
    "max": Op(1, (), _vector, "all", "same", _kept, "kept", "affine", "copy", "value"),
    "pad": Op(1, ("pads",), _windows, "window", "same", padded_bounds, "kept", "scale", "copy", "copy"),
    # Nearest neighbour, and bilinear with no antialiasing.
    "upsample": Op(1, ("factor",), _repeated, "resample", "same", _kept, "kept", "affine", "copy", "copy"),
    "resize": Op(1, ("shape",), _resized, "resample", "same", _kept, "kept", "affine", "blend", "value"),
    "reshape": Op(1, ("shape",), _stated, "reorder", "opaque", _open, "kept", "nothing", "copy", "free"),
    "softmax": Op(1, (), _same, "same", "opaque", _open, "positive", "nothing", "float", "value"),
    "sigmoid": Op(1, (), _same, "same", "same", _logistic, "positive", "nothing", "fixed", "value"),
    "tanh": Op(1, (), _same, "same", "same", _open, "any", "nothing", "float", "value"),
    "elu": Op(1, (), _same, "same", "same", _open, "any", "nothing", "float", "value"),
    "hardswish": Op(1, (), _same, "same", "same", _open, "any", "nothing", "float", "value"),
    "gelu": Op(1, (), _same, "same", "same", _open, "any", "nothing", "float", "value"),
    "erf": Op(1, (), _same, "same", "same", _open, "any", "nothing", "float", "value"),
    "softplus": Op(1, (), _same, "same", "same", _open, "positive", "nothing", "float", "value"),
}
