"""The ONNX ops that mix, pool or move pixels and channels."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg

from edgeleaf_export.graph import NO_PADS, Array, Op, same_pads
from edgeleaf_export.importers.onnx_reader import LAYOUTS, Reader, Tensor, Unsupported

MOVES = ("Transpose", "Flatten", "Squeeze", "Unsqueeze", "Slice", "Gather", "Split", "Tile", "Expand")


def _planes(reader: Reader) -> tuple[str, str]:
    """The source of an op that wants its channels first, and that op's axes."""
    axes = "NCW" if reader.source.index.ndim == 3 else "NCHW"
    return reader.layer(reader.source, axes), axes


def _pair(values: Any, fill: int = 1) -> tuple[int, int]:
    """Rows and columns. A one-dimensional op has one row."""
    rows, columns = (fill, fill, *map(int, values))[-2:]
    return rows, columns


def _window(reader: Reader, source: str, kernel: tuple[int, int]) -> dict[str, Any]:
    shape, stride = reader.shapes[source], _pair(reader.attribute("strides", ()))
    listed, mode = reader.attribute("pads", NO_PADS), reader.attribute("auto_pad", "NOTSET")
    before, after = _pair(listed[: len(listed) // 2], 0), _pair(listed[len(listed) // 2 :], 0)
    if mode.startswith("SAME"):
        pads = same_pads(shape, kernel, stride)
        before, after = (pads[:2], pads[2:]) if mode == "SAME_UPPER" else (pads[2:], pads[:2])
    elif reader.attribute("ceil_mode"):  # one more window, unless it would start past the image
        extra = [(kernel[at] - shape[at] - before[at] - after[at]) % stride[at] for at in (0, 1)]
        after = _pair(after[at] + extra[at] * (after[at] + extra[at] < kernel[at]) for at in (0, 1))
    return {"kernel": kernel, "stride": stride, "pads": (*before, *after)}


def _conv(reader: Reader) -> Tensor:
    (source, axes), weight, groups = _planes(reader), reader.constant(1), reader.attribute("group", 1)
    weight = (weight[:, :, None] if weight.ndim == 3 else weight).transpose(0, 2, 3, 1)
    depthwise = groups > 1 and groups == len(weight) and weight.shape[3] == 1
    # Groups and dilation become zeros in a plain kernel, which every later step leaves at zero.
    if groups > 1 and not depthwise:
        mask = scipy.linalg.block_diag(*np.ones((groups, len(weight) // groups, weight.shape[3]), bool))
        weight = np.tile(weight, groups) * mask[:, None, None]
    if (gaps := _pair(reader.attribute("dilations", ()))) != (1, 1):
        rows, columns = ((size - 1) * gap + 1 for size, gap in zip(weight.shape[1:3], gaps, strict=True))
        spread = np.zeros((len(weight), rows, columns, weight.shape[3]), np.float32)
        spread[:, :: gaps[0], :: gaps[1]] = weight
        weight = spread
    fields = _window(reader, source, _pair(weight.shape[1:3]))
    computed, zeros = reader.inputs()[1:], np.zeros(len(weight), np.float32)
    bias = zeros if computed else reader.constant(2, zeros)
    op: Op = "depthwise" if depthwise else "conv"
    layer = reader.add(op, source, weight=weight, bias=bias, **fields)
    for addend in computed:  # tf2onnx passes off a vector that is added as the bias
        layer = reader.add("add", layer, reader.layer(Tensor(addend.layer, addend.index.ravel()), "C"))
    return reader.tensor(layer, axes)


def _dense(reader: Reader) -> Tensor:
    source, weight = reader.source, reader.constant(1)
    if weight.ndim != 2 or reader.attribute("transA") or source.index.ndim not in LAYOUTS:
        raise Unsupported("other than as a dense layer")
    weight = (weight if reader.attribute("transB") else weight.T) * np.float32(reader.attribute("alpha", 1.0))
    bias, axes = reader.constant(2, 0.0) * reader.attribute("beta", 1.0), LAYOUTS[source.index.ndim][0]
    shape, places = reader.shapes[source.layer], source.index.ravel()
    if len(places) == weight.shape[1] and np.array_equal(np.sort(places), np.arange(np.prod(shape))):
        # On a flattened map it is a convolution whose kernel covers the map.
        kernel = np.take(weight, np.argsort(places), axis=1).reshape(-1, *shape)
        return reader.tensor(reader.mix(source.layer, kernel, bias), axes)
    return reader.tensor(reader.mix(reader.layer(source, axes), weight, bias), axes)


def _pooled(reader: Reader, source: str, largest: bool, window: dict[str, Any]) -> str:
    (*size, channels), kernel = reader.shapes[source], window["kernel"]
    if window.get("pads", NO_PADS) == NO_PADS:
        if kernel == (1, 1) == window.get("stride", (1, 1)):
            return source
        if kernel == tuple(size):
            return reader.add("max" if largest else "mean", source)
    elif not largest and reader.attribute("count_include_pad"):
        weight = np.full((channels, *kernel, 1), 1 / np.prod(kernel), np.float32)
        return reader.add("depthwise", source, weight=weight, bias=np.zeros(channels, np.float32), **window)
    elif not largest and window["pads"] != same_pads(reader.shapes[source], kernel, window["stride"]):
        raise Unsupported("with uneven padding that it leaves out of the average")
    return reader.add("maxpool" if largest else "avgpool", source, **window)


def _pool(reader: Reader) -> Tensor:
    source, axes = _planes(reader)
    if _pair(reader.attribute("dilations", ())) != (1, 1):
        raise Unsupported("with dilation")
    window = _window(reader, source, _pair(reader.attribute("kernel_shape", reader.shapes[source][:2])))
    return reader.tensor(_pooled(reader, source, "Max" in reader.node.op_type, window), axes)


def _reduce(reader: Reader) -> Tensor:
    op, axes = reader.node.op_type, reader.layout(reader.source)
    reduced = tuple(reader.constant(1, range(len(axes)), "axes").ravel().tolist())
    layer, over = reader.layer(reader.source, axes), {axes[index] for index in reduced}
    height, width, channels = before = reader.shapes[layer]
    kernel = (height if "H" in over else 1, width if "W" in over else 1)
    layer = _pooled(reader, layer, op == "ReduceMax", {"kernel": kernel})
    if "C" in over and op == "ReduceMax":
        height, width, _ = reader.shapes[layer]
        rows = reader.add("reshape", layer, shape=(height * width, channels, 1))
        layer = reader.add(
            "reshape", reader.add("maxpool", rows, kernel=(1, channels)), shape=(height, width, 1)
        )
    elif "C" in over:
        layer = reader.mix(layer, np.full((1, channels), 1 / channels))
    if op == "ReduceSum":
        layer = reader.affine(layer, np.prod(before) / np.prod(reader.shapes[layer]), 0)
    index = reader.tensor(layer, axes).index
    return Tensor(layer, index if reader.attribute("keepdims", 1) else index.squeeze(reduced))


def _concat(reader: Reader) -> Tensor:
    tensors = reader.inputs()
    if len(tensors) < len(reader.node.input):
        raise Unsupported("of a feature map and a constant")
    if len({each.layer for each in tensors}) == 1:
        return Tensor(tensors[0].layer, reader.evaluate()[0])
    axes = _with_channels_at(reader, reader.attribute("axis"))
    return reader.tensor(reader.add("concat", *(reader.layer(each, axes) for each in tensors)), axes)


def _with_channels_at(reader: Reader, axis: int) -> str:
    for axes in LAYOUTS.get(reader.source.index.ndim, ()):
        if axes[axis] == "C":
            return axes
    raise Unsupported("along anything but the channels")


def _softmax(reader: Reader) -> Tensor:
    axes = _with_channels_at(reader, reader.attribute("axis", -1 if reader.opset >= 13 else 1))
    return reader.tensor(reader.add("softmax", reader.layer(reader.source, axes)), axes)


def _pad(reader: Reader) -> Tensor:
    axes = reader.layout(reader.source)
    named = [axes[index] for index in reader.constant(3, range(len(axes)))]
    sides = reader.constant(1, attribute="pads").reshape(2, -1)
    before, after = (dict(zip(named, side.tolist(), strict=True)) for side in sides)
    pads = tuple(side.get(axis, 0) for side in (before, after) for axis in "HW")
    zeros = reader.attribute("mode", "constant") == "constant" and not reader.constant(2, 0, "value").any()
    if sides.any() and (not zeros or sides.min() < 0 or sum(pads) != sides.sum()):
        raise Unsupported("with anything but zeros around the image")
    source = reader.layer(reader.source, axes)
    return reader.tensor(reader.add("pad", source, pads=pads) if any(pads) else source, axes)


def _resize(reader: Reader) -> Tensor:
    source, axes = reader.source, reader.layout(reader.source)
    old, listed = np.array(source.index.shape), list(reader.attribute("axes", range(len(axes))))
    new, sizes = old.copy(), reader.constant(3, ())
    new[listed] = sizes if sizes.size else old[listed] * reader.constant(min(2, len(reader.node.input) - 1))
    mode, grid = reader.attribute("mode", "nearest"), reader.attribute("coordinate_transformation_mode")
    if (new == old).all() or (mode == "nearest" and not (new % old).any()):
        return Tensor(source.layer, source.index[np.ix_(*map(np.repeat, map(np.arange, old), new // old))])
    if mode != "linear" or "half_pixel" not in (grid or "half_pixel") or reader.attribute("antialias"):
        raise Unsupported("other than bilinear, or nearest by a whole factor")
    shape = Tensor("", np.empty(new, bool)).as_map(axes).shape
    return reader.tensor(reader.add("resize", reader.layer(source, axes), shape=shape), axes)


def _move(reader: Reader) -> list[Tensor]:
    changed: dict[str, Array] = {}
    if len(reader.inputs()) > 1 or reader.values[reader.node.input[0]] is not reader.source:
        raise Unsupported("with a computed parameter")
    if reader.node.op_type == "Reshape" and (shape := reader.constant(1))[0] == reader.batch:
        changed[reader.node.input[1]] = np.append(1, shape[1:])  # a batch size fixed when it was exported
    return [Tensor(reader.source.layer, index) for index in reader.evaluate(**changed)]


MAPS: dict[str, Callable[[Reader], Tensor | list[Tensor]]] = {
    **dict.fromkeys((*MOVES, "Reshape"), _move),
    **dict.fromkeys(("Gemm", "MatMul"), _dense),
    **dict.fromkeys(("MaxPool", "AveragePool", "GlobalMaxPool", "GlobalAveragePool"), _pool),
    **dict.fromkeys(("ReduceMean", "ReduceMax", "ReduceSum"), _reduce),
    **dict.fromkeys(("Resize", "Upsample"), _resize),
    "Conv": _conv,
    "Concat": _concat,
    "Softmax": _softmax,
    "Pad": _pad,
}
