"""The state of reading an ONNX graph into layers.

Ops that only move values about are run on a tensor of positions, and become layers only if the next op that
computes needs them. So transposes vanish, and a flatten becomes part of the dense layer after it.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.reference import ReferenceEvaluator

from edgeleaf_export.frontends.onnx.protos import layer_name
from edgeleaf_export.ir import INPUT, Array, Layer, Shape, affine
from edgeleaf_export.ir.graph import Activation, output_shape

# What each axis of a tensor of this rank may be. The batch, N, is always 1.
LAYOUTS = {1: ("C",), 2: ("WC",), 3: ("NWC", "NCW", "NHW"), 4: ("NHWC", "NCHW")}
SHUFFLED = "on values that were shuffled between pixels and channels"


class Unsupported(Exception):
    """This use of the op has no layer."""


@dataclass(frozen=True, eq=False)
class Tensor:
    layer: str
    index: Array  # of the ONNX tensor's shape: where each value is in the layer's flattened map

    def as_map(self, axes: str) -> Array:
        """The positions as [height, width, channels], if the tensor's axes are these."""
        if self.index.ndim != len(axes) or (axes[0] == "N" and len(self.index) != 1):
            raise Unsupported(f"on a tensor of shape {list(self.index.shape)}")
        absent = [axis for axis in "NHWC" if axis not in axes]
        order = [[*absent, *axes].index(axis) for axis in "NHWC"]
        return np.asarray(self.index[(None,) * len(absent)].transpose(order)[0])


@lru_cache(maxsize=8)
def positions(shape: Shape) -> Array:
    return np.arange(np.prod(shape), dtype=np.int32).reshape(shape)


class Reader:
    node: onnx.NodeProto  # the one being read

    def __init__(self, opset: int, batch: int, shape: Shape) -> None:
        self.opset, self.batch = opset, batch
        self.layers, self.shapes = {INPUT: Layer(INPUT, "input")}, {INPUT: shape}
        self.values: dict[str, Tensor | Array] = {}
        self._gathered: dict[tuple[Tensor, str], str] = {}

    def inputs(self) -> list[Tensor]:
        return [each for name in self.node.input if isinstance(each := self.values.get(name), Tensor)]

    @property
    def source(self) -> Tensor:
        return self.inputs()[0]

    def attribute(self, name: str, default: Any = None) -> Any:
        found = [helper.get_attribute_value(each) for each in self.node.attribute if each.name == name]
        value = found[0] if found else default
        return value.decode() if isinstance(value, bytes) else value

    def constant(self, index: int, default: Any = None, attribute: str = "") -> Array:
        """An input that the photo does not affect. Older opsets give some of these as an `attribute`."""
        name = self.node.input[index] if index < len(self.node.input) else ""
        value = self.values[name] if name else self.attribute(attribute, default)
        if value is None or isinstance(value, Tensor):
            raise Unsupported("with a computed parameter")
        value = np.asarray(value)
        return value.astype(np.float32) if value.dtype.kind in "fV" else value  # V is bfloat16

    def evaluate(self, **changed: Array) -> list[Array]:
        """Run the node on its constants, and on the positions of its other inputs."""
        given = {name: self.values[name] for name in self.node.input if name}
        feeds = {name: each.index if isinstance(each, Tensor) else each for name, each in given.items()}
        inputs, outputs = (
            [onnx.ValueInfoProto(name=name) for name in each] for each in (given, self.node.output)
        )
        alone = helper.make_graph([self.node], "", inputs, outputs)  # a bare node would lose its opset
        results = ReferenceEvaluator(alone, opsets={"": self.opset}).run(None, feeds | changed)
        return [np.asarray(each) for each in results]

    def add(self, op: str, *inputs: str, **fields: Any) -> str:
        name = layer_name(self.node)
        while name in self.layers:
            name = f"{name}_{len(self.layers)}"
        self.layers[name] = Layer(name, op, inputs, **fields)
        self.shapes[name] = output_shape(self.layers[name], [self.shapes[each] for each in inputs])
        return name

    def affine(self, source: str, scale: Any, shift: Any, activation: Activation = "") -> str:
        ones = np.ones(self.shapes[source][2])
        made = affine("", source, scale * ones, shift * ones)
        return self.add("depthwise", source, weight=made.weight, bias=made.bias, activation=activation)

    def mix(self, source: str, weight: Array, bias: Any = 0.0) -> str:
        """A convolution with no padding. A matrix is taken as [outputs, inputs] of a 1x1 kernel."""
        weight = np.ascontiguousarray(weight[:, None, None] if weight.ndim == 2 else weight, np.float32)
        bias = (np.ravel(bias) * np.ones(len(weight))).astype(np.float32)
        return self.add("conv", source, weight=weight, bias=bias, kernel=weight.shape[1:3])

    def tensor(self, layer: str, axes: str) -> Tensor:
        order = [*(axis for axis in "NHWC" if axis not in axes), *axes]
        index = positions(self.shapes[layer])[None].transpose(["NHWC".index(axis) for axis in order])
        return Tensor(layer, index.reshape(index.shape[4 - len(axes) :]))

    def layout(self, *tensors: Tensor) -> str:
        """The axes under which these tensors are closest to their layers' maps."""

        def moves(axes: str) -> int:
            maps = [(each.as_map(axes), self.shapes[each.layer]) for each in tensors]
            return sum(
                0 if np.array_equal(index, positions(shape)) else 1 if _separable(index, shape) else 3
                for index, shape in maps
            )

        if tensors[0].index.ndim not in LAYOUTS:
            raise Unsupported(f"on a tensor of {tensors[0].index.ndim} axes")
        # The wrong layout rarely has the right shape, which is far quicker to check.
        fitting = [
            axes
            for axes in LAYOUTS[tensors[0].index.ndim]
            if all(each.as_map(axes).shape == self.shapes[each.layer] for each in tensors)
        ]
        return fitting[0] if len(fitting) == 1 else min(LAYOUTS[tensors[0].index.ndim], key=moves)

    def placed(self, tensor: Tensor) -> tuple[str, str]:
        """A layer whose map is this tensor, and the axes under which it is."""
        closest = self.layout(tensor)
        for axes in (closest, *LAYOUTS[tensor.index.ndim]):
            with suppress(Unsupported):
                return self.layer(tensor, axes), axes
        raise Unsupported(SHUFFLED)

    def layer(self, tensor: Tensor, axes: str) -> str:
        """A layer whose map is this tensor."""
        if (tensor, axes) not in self._gathered:
            self._gathered[tensor, axes] = self._gather(tensor.layer, tensor.as_map(axes))
        return self._gathered[tensor, axes]

    def _gather(self, layer: str, index: Array) -> str:
        _, width, channels = shape = self.shapes[layer]
        if np.array_equal(index.ravel(), positions(shape).ravel()):
            return layer if index.shape == shape else self.add("reshape", layer, shape=index.shape)
        if not _separable(index, shape):
            if not (index == np.arange(index.shape[2])).all():
                raise Unsupported(SHUFFLED)
            # A gate that was worked out along a row, and is now spread over the pixels.
            return self._gather(self.add("reshape", layer, shape=(1, 1, positions(shape).size)), index)
        if not np.array_equal(picked := index[0, 0] % channels, np.arange(channels)):
            layer = self.mix(layer, picked[:, None] == np.arange(channels))
        lines = index[:, 0, 0] // channels // width, index[0, :, 0] // channels % width
        factor = tuple(len(line) // size for line, size in zip(lines, shape, strict=False))
        if all(np.array_equal(lines[axis], np.arange(shape[axis]).repeat(factor[axis])) for axis in (0, 1)):
            return layer if factor == (1, 1) else self.add("upsample", layer, factor=factor)
        return self._crop(layer, lines)

    def _crop(self, layer: str, lines: tuple[Array, Array]) -> str:
        """Evenly spaced rows and columns, as a depthwise kernel with one tap."""
        steps = [np.unique(np.diff(line)).tolist() or [1] for line in lines]
        if any(len(each) > 1 or each[0] < 1 for each in steps):
            raise Unsupported("on pixels that were reordered")
        *sizes, channels = self.shapes[layer]
        kernel = tuple(int(size - line[-1] + line[0]) for size, line in zip(sizes, lines, strict=True))
        weight, bias = np.zeros((channels, *kernel, 1), np.float32), np.zeros(channels, np.float32)
        weight[:, lines[0][0], lines[1][0]] = 1
        stride = (steps[0][0], steps[1][0])
        return self.add("depthwise", layer, weight=weight, bias=bias, kernel=kernel, stride=stride)


def _separable(index: Array, shape: Shape) -> bool:
    """Whether rows come from rows, columns from columns and channels from channels."""
    _, width, channels = shape
    rows, columns = index[:, :1, :1] // channels // width, index[:1, :, :1] // channels % width
    return bool((index == (rows * width + columns) * channels + index[:1, :1] % channels).all())
