"""The ONNX ops that combine the pixels under a window: convolutions, pools and reductions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from edgeleaf_export.frontends.onnx.reader import Reader, Tensor, Unsupported
from edgeleaf_export.ir import NO_PADS, same_pads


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
    # Dilation becomes zeros in a larger kernel, which every later step leaves at zero.
    if (gaps := _pair(reader.attribute("dilations", ()))) != (1, 1):
        rows, columns = ((size - 1) * gap + 1 for size, gap in zip(weight.shape[1:3], gaps, strict=True))
        spread = np.zeros((len(weight), rows, columns, weight.shape[3]), np.float32)
        spread[:, :: gaps[0], :: gaps[1]] = weight
        weight = spread
    fields = _window(reader, source, _pair(weight.shape[1:3]))
    computed, zeros = reader.inputs()[1:], np.zeros(len(weight), np.float32)
    bias = zeros if computed else reader.constant(2, zeros)
    op = "conv" if groups == 1 else "depthwise" if (groups, 1) == weight.shape[::3] else "grouped"
    if op == "grouped":
        fields["group_size"] = len(weight) // groups
    layer = reader.add(op, source, weight=weight, bias=bias, **fields)
    for addend in computed:  # tf2onnx passes off a vector that is added as the bias
        layer = reader.add("add", layer, reader.layer(Tensor(addend.layer, addend.index.ravel()), "C"))
    return reader.tensor(layer, axes)


def _counts_padding(reader: Reader, window: dict[str, Any]) -> bool:
    """What ceil_mode adds is never counted."""
    counted, listed = bool(reader.attribute("count_include_pad")), reader.attribute("pads", ())
    if not reader.attribute("ceil_mode") or reader.attribute("auto_pad", "").startswith("SAME"):
        return counted
    if counted and 0 < sum(listed) < sum(window["pads"]):
        raise Unsupported("with both padding and ceil_mode")
    return counted and any(listed)


def _pooled(reader: Reader, source: str, largest: bool, window: dict[str, Any]) -> str:
    (*size, channels), kernel = reader.shapes[source], window["kernel"]
    if window.get("pads", NO_PADS) == NO_PADS:
        if kernel == (1, 1) == window.get("stride", (1, 1)):
            return source
        if kernel == tuple(size):
            return reader.add("max" if largest else "mean", source)
    elif not largest and _counts_padding(reader, window):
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
    op, (layer, axes) = reader.node.op_type, reader.placed(reader.source)
    reduced = tuple(reader.constant(1, range(len(axes)), "axes").ravel().tolist())
    over = {axes[index] for index in reduced}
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


WINDOWS: dict[str, Callable[[Reader], Tensor]] = {
    **dict.fromkeys(("MaxPool", "AveragePool", "GlobalMaxPool", "GlobalAveragePool"), _pool),
    **dict.fromkeys(("ReduceMean", "ReduceMax", "ReduceSum"), _reduce),
    "Conv": _conv,
}
