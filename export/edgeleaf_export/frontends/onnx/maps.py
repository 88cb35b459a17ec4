"""The ONNX ops that mix channels, or move pixels and channels about."""

from collections.abc import Callable

import numpy as np

from edgeleaf_export.frontends.onnx.reader import LAYOUTS, Reader, Tensor, Unsupported
from edgeleaf_export.ir import Array

MOVES = ("Transpose", "Flatten", "Squeeze", "Unsqueeze", "Slice", "Gather", "Split", "Tile", "Expand")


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
        return Tensor(
            source.layer, source.index[np.ix_(*map(np.repeat, map(np.arange, old), new // old, strict=True))]
        )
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
    **dict.fromkeys(("Resize", "Upsample"), _resize),
    "Concat": _concat,
    "Softmax": _softmax,
    "Pad": _pad,
}
