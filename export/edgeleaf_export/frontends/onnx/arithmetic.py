"""The ONNX ops that work value by value."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from onnx import TensorProto

from edgeleaf_export.frontends.onnx.reader import Reader, Tensor, Unsupported

FLOATS = (TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.DOUBLE)


def _scaled(reader: Reader, tensor: Tensor, scale: Any, shift: Any) -> Tensor:
    """tensor * scale + shift, for constants that broadcast as numpy's do."""
    if np.size(scale) == np.size(shift) == 1 and np.ndim(scale + shift) <= tensor.index.ndim:
        return Tensor(reader.affine(tensor.layer, np.ravel(scale), np.ravel(shift)), tensor.index)
    shape = np.broadcast_shapes(tensor.index.shape, np.shape(scale), np.shape(shift))
    index = np.broadcast_to(tensor.index, shape)
    tensor, full = Tensor(tensor.layer, index), [np.broadcast_to(each, shape) for each in (scale, shift)]
    axes, size = reader.layout(tensor), int(np.prod(reader.shapes[tensor.layer]))
    maps = [Tensor("", each).as_map(axes) for each in full]
    flattened = len(axes) == 2 and reader.shapes[tensor.layer][:2] != (1, 1)
    if not flattened and all(each.strides[:2] == (0, 0) or (each == each[:1, :1]).all() for each in maps):
        return reader.tensor(reader.affine(reader.layer(tensor, axes), maps[0][0, 0], maps[1][0, 0]), axes)
    if not np.array_equal(np.sort(index, axis=None), np.arange(size)):
        raise Unsupported("with this constant")
    # The constants differ from pixel to pixel, so each value becomes a channel of its own.
    vector, order = reader.add("reshape", tensor.layer, shape=(1, 1, size)), np.argsort(index, axis=None)
    return Tensor(reader.affine(vector, full[0].ravel()[order], full[1].ravel()[order]), index)


def _joined(reader: Reader, op: str, *tensors: Tensor) -> Tensor:
    if tensors[0].index is tensors[1].index:  # however it was moved, the two were moved alike
        return Tensor(reader.add(op, *(each.layer for each in tensors)), tensors[0].index)
    rank = max(each.index.ndim for each in tensors)
    padded = [Tensor(each.layer, each.index[(None,) * (rank - each.index.ndim)]) for each in tensors]
    axes = reader.layout(*padded)
    return reader.tensor(reader.add(op, *(reader.layer(each, axes) for each in padded)), axes)


def _binary(reader: Reader) -> Tensor:
    op, tensors = reader.node.op_type, reader.inputs()
    tensor_first = isinstance(reader.values[reader.node.input[0]], Tensor)
    if op == "Div" and (len(tensors) == 2 or not tensor_first):
        raise Unsupported("by a feature map")
    if len(tensors) == 2:
        second = _scaled(reader, tensors[1], -1.0, 0.0) if op == "Sub" else tensors[1]
        return _joined(reader, "mul" if op == "Mul" else "add", tensors[0], second)
    value = reader.constant(int(tensor_first)).astype(np.float64)
    if op in ("Mul", "Div"):
        return _scaled(reader, tensors[0], value if op == "Mul" else 1 / value, 0.0)
    signs = (1.0, 1.0) if op == "Add" else (1.0, -1.0) if tensor_first else (-1.0, 1.0)
    return _scaled(reader, tensors[0], signs[0], signs[1] * value)


def _sum(reader: Reader) -> Tensor:
    if len(reader.inputs()) < len(reader.node.input):
        raise Unsupported("of feature maps and constants")
    return reduce(partial(_joined, reader, "add"), reader.inputs())


def _batch_norm(reader: Reader) -> Tensor:
    per_channel = (-1,) + (1,) * (reader.source.index.ndim - 2)
    gamma, beta, mean, variance = (
        reader.constant(index).astype(np.float64).reshape(per_channel) for index in range(1, 5)
    )
    scale = gamma / np.sqrt(variance + reader.attribute("epsilon", 1e-5))
    return _scaled(reader, reader.source, scale, beta - mean * scale)


def _clipped(reader: Reader, low: float, high: float, scale: float = 1.0, shift: float = 0.0) -> Tensor:
    """source * scale + shift, held between two bounds."""
    layer, open_below, open_above = reader.source.layer, low < -1e30, high > 1e30
    if open_below and open_above:
        return reader.source
    unit, bound = (1.0, low) if open_above else (-1.0, high) if open_below else ((high - low) / 6, low)
    activation: Any = "relu" if open_below or open_above else "relu6"
    inside = reader.affine(layer, scale / unit, (shift - bound) / unit, activation)
    return Tensor(reader.affine(inside, unit, bound), reader.source.index)


def _clip(reader: Reader) -> Tensor:
    return _clipped(
        reader, reader.constant(1, -np.inf, "min").item(), reader.constant(2, np.inf, "max").item()
    )


def _extreme(reader: Reader) -> Tensor:
    bound = reader.constant(int(isinstance(reader.values[reader.node.input[0]], Tensor)))
    if bound.size != 1 or len(reader.node.input) != 2:
        raise Unsupported("with more than one bound")
    return _clipped(
        reader, *((bound.item(), np.inf) if reader.node.op_type == "Max" else (-np.inf, bound.item()))
    )


def _function(op: str, reader: Reader) -> Tensor:
    return Tensor(reader.add(op, reader.source.layer), reader.source.index)


def _blend(reader: Reader, lower: Tensor, slope: Any) -> Tensor:
    """The source where it is positive, where `lower` equals it, and `lower` * slope elsewhere."""
    upper = _scaled(reader, _clipped(reader, 0, np.inf), 1 - slope, 0.0)
    return _joined(reader, "add", upper, _scaled(reader, lower, slope, 0.0))


def _elu(reader: Reader) -> Tensor:
    selu = reader.node.op_type == "Selu"
    alpha, result = reader.attribute("alpha", 1.67326319 if selu else 1.0), _function("elu", reader)
    result = result if alpha == 1 else _blend(reader, result, alpha)
    return _scaled(reader, result, reader.attribute("gamma", 1.05070102), 0.0) if selu else result


def _gelu(reader: Reader) -> Tensor:
    if reader.attribute("approximate", "none") == "none":
        return _function("gelu", reader)
    # (1 + tanh(y)) / 2 is sigmoid(2y).
    value, gain = reader.source.layer, 2 * (2 / np.pi) ** 0.5
    slope = reader.affine(reader.add("mul", value, value), 0.044715 * gain, gain)
    gate = reader.add("sigmoid", reader.add("mul", value, slope))
    return Tensor(reader.add("mul", value, gate), reader.source.index)


def _mish(reader: Reader) -> Tensor:
    source = reader.source
    gate = reader.add("tanh", reader.add("softplus", source.layer))
    return Tensor(reader.add("mul", source.layer, gate), source.index)


def _power(reader: Reader) -> Tensor:
    exponent = reader.constant(1)
    if exponent.size != 1 or exponent.item() not in (1, 2, 3):
        raise Unsupported("other than a square or a cube")
    return reduce(partial(_joined, reader, "mul"), [reader.source] * int(exponent.item()))


def _cast(reader: Reader) -> Tensor:
    if reader.attribute("to") not in FLOATS:
        raise Unsupported("to whole numbers")
    return reader.source


ARITHMETIC: dict[str, Callable[[Reader], Tensor]] = {
    **dict.fromkeys(("Add", "Sub", "Mul", "Div"), _binary),
    **dict.fromkeys(("Identity", "Dropout"), lambda reader: reader.source),
    **dict.fromkeys(("Max", "Min"), _extreme),
    **dict.fromkeys(("Elu", "Selu"), _elu),
    "Sum": _sum,
    "Neg": lambda reader: _scaled(reader, reader.source, -1.0, 0.0),
    "Pow": _power,
    "Cast": _cast,
    "BatchNormalization": _batch_norm,
    "Relu": lambda reader: _clipped(reader, 0, np.inf),
    "Clip": _clip,
    "HardSigmoid": lambda reader: _clipped(
        reader, 0, 1, reader.attribute("alpha", 0.2), reader.attribute("beta", 0.5)
    ),
    "LeakyRelu": lambda reader: _blend(reader, reader.source, reader.attribute("alpha", 0.01)),
    "PRelu": lambda reader: _blend(reader, reader.source, reader.constant(1)),
    "Gelu": _gelu,
    "Mish": _mish,
    "Sigmoid": partial(_function, "sigmoid"),
    "Tanh": partial(_function, "tanh"),
    "HardSwish": partial(_function, "hardswish"),
    "Erf": partial(_function, "erf"),
    "Softplus": partial(_function, "softplus"),
}
