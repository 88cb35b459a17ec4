"""The one form that every pass works on: an immutable list of layers, each of which is one int8 kernel.

Every tensor is a feature map [height, width, channels], whatever the source's layout. A vector is a 1x1 map,
a dense layer a 1x1 convolution, and a batch norm a 1x1 depthwise convolution. The last layer gives logits.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from edgeleaf_export.ir.ops import OPS, Array, Op, Shape
from edgeleaf_runtime.manifest import Resize

Activation = Literal["", "relu", "relu6"]

INPUT, FEATURES = "photo", "measures"  # the names of a model file's inputs
NO_PADS = (0, 0, 0, 0)
BOUNDS = {"": (-np.inf, np.inf), "relu": (0.0, np.inf), "relu6": (0.0, 6.0)}


def _nothing() -> Array:
    return np.zeros(0, np.float32)


@dataclass(frozen=True)
class QuantParams:
    """real = scale * (int8 - zero_point)"""

    scale: float
    zero_point: int

    @property
    def bounds(self) -> tuple[float, float]:
        return self.scale * (-128 - self.zero_point), self.scale * (127 - self.zero_point)


@dataclass(frozen=True, eq=False)
class Layer:
    name: str  # of the layer and of its output
    op: str  # a key of OPS
    inputs: tuple[str, ...] = ()
    weight: Array = field(default_factory=_nothing)  # [out, height, width, inputs of each group]
    bias: Array = field(default_factory=_nothing)
    activation: Activation = ""
    kernel: tuple[int, int] = (1, 1)
    stride: tuple[int, int] = (1, 1)
    pads: tuple[int, int, int, int] = NO_PADS  # top, left, bottom, right
    group_size: int = 0  # output channels in each group of a grouped convolution
    factor: tuple[int, int] = (1, 1)  # of an upsample
    shape: Shape | None = None  # of a resize, a reshape or the handcrafted features
    offset: int = 0  # the input layer gives pixel - offset
    quant: QuantParams | None = None  # how the output is stored wherever it is int8
    int8: bool = False  # whether the layer computes in int8
    weight_scale: Array = field(default_factory=_nothing)  # per output channel; divides `weight`

    @property
    def facts(self) -> Op:
        return OPS[self.op]

    @property
    def weighted(self) -> bool:
        return self.facts.commutes == "absorbs"

    @property
    def mixes(self) -> bool:
        """Whether each output channel reads every input channel, as in a plain convolution."""
        return self.facts.channels == "mix"

    @property
    def combines(self) -> bool:
        """Whether its weights combine several channels, so that some can make up for others."""
        return self.facts.channels in ("mix", "group")

    @property
    def is_function(self) -> bool:
        """Whether it is a curve applied to each value alone."""
        return self.facts.channels == "same" and self.facts.commutes == "nothing"

    @property
    def groups(self) -> int:
        outputs = len(self.weight)
        return outputs // {"mix": outputs, "group": self.group_size, "same": 1}[self.facts.channels]

    def per_input(self, values: Array) -> Array:
        """A number for each input channel, arranged to multiply the weight."""
        rows = values.reshape(self.groups, 1, 1, -1)
        return rows if len(rows) == 1 else rows.repeat(len(self.weight) // len(rows), axis=0)

    def respond(self, values: Array, weight: Array | None = None) -> Array:
        """Each output, less its bias, where every pixel holds these values."""
        taps = (self.weight if weight is None else weight).sum((1, 2), np.float64)
        return np.asarray((taps * self.per_input(values)[:, 0, 0]).sum(1))

    @property
    def pointwise(self) -> bool:
        return self.kernel == (1, 1) and self.stride == (1, 1) and self.pads == NO_PADS

    @property
    def is_affine(self) -> bool:
        """A scale and a shift per channel, as a batch norm is."""
        return self.op == "depthwise" and self.pointwise

    def integer_weight(self) -> NDArray[np.int8]:
        return np.rint(self.weight / self.weight_scale[:, None, None, None]).astype(np.int8)

    def integer_bias(self, source: QuantParams) -> NDArray[np.int32]:
        return np.rint(self.bias / (self.weight_scale.astype(np.float64) * source.scale)).astype(np.int32)


def affine(name: str, source: str, scale: Array, shift: Array, activation: Activation = "") -> Layer:
    weight = np.asarray(scale, np.float32).reshape(-1, 1, 1, 1)
    return Layer(name, "depthwise", (source,), weight, np.asarray(shift, np.float32), activation)


@dataclass(frozen=True, eq=False)
class Graph:
    input: Resize
    layers: tuple[Layer, ...]  # in running order, the input first
    # A side branch, added once the passes are done. Its last layer is the second output, of shape [1, 1, 1].
    familiarity: tuple[Layer, ...] = ()

    @property
    def height(self) -> int:
        return self.input.height

    @property
    def width(self) -> int:
        return self.input.width

    def __getitem__(self, name: str) -> Layer:
        return self._by_name[name]

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    @cached_property
    def _by_name(self) -> dict[str, Layer]:
        return {layer.name: layer for layer in (*self.layers, *self.familiarity)}

    @property
    def output(self) -> Layer:
        return self.layers[-1]

    @cached_property
    def users(self) -> dict[str, list[Layer]]:
        users: dict[str, list[Layer]] = {layer.name: [] for layer in self.layers}
        for layer in self.layers:
            for name in layer.inputs:
                users[name].append(layer)
        return users

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        shapes = {INPUT: (self.height, self.width, 3)}
        for layer in (*self.layers[1:], *self.familiarity):
            shapes[layer.name] = output_shape(layer, [shapes[name] for name in layer.inputs])
        return shapes

    @property
    def multiply_adds(self) -> int:
        convolutions = (layer for layer in self.layers if layer.weighted and not layer.is_affine)
        return sum(each.weight.size * int(np.prod(self.shapes[each.name][:2])) for each in convolutions)

    @property
    def parameters(self) -> int:
        return sum(layer.weight.size + layer.bias.size for layer in self.layers)

    def sole_source(self, layer: Layer) -> Layer | None:
        """The layer's one input, if nothing else reads it, so that the two may be merged."""
        if len(layer.inputs) == 1 and len(self.users[layer.inputs[0]]) == 1:
            return self[layer.inputs[0]]
        return None

    def never_negative(self, name: str) -> bool:
        layer = self[name]
        if layer.facts.sign == "kept":
            return all(map(self.never_negative, layer.inputs))
        return bool(layer.activation) or layer.facts.sign == "positive"

    def with_layers(self, layers: Iterable[Layer]) -> Graph:
        """A graph of these layers, less those that the last does not depend on."""
        needed: set[str] = set()
        kept: list[Layer] = []
        for layer in reversed(list(layers)):
            if not kept or layer.name in needed:
                kept.append(layer)
                needed.update(layer.inputs)
        return replace(self, layers=tuple(reversed(kept)))

    def in_float(self) -> Graph:
        return self.with_layers(replace(layer, int8=False) for layer in self.layers)

    def replacing(self, changes: Mapping[str, Layer]) -> Graph:
        return self.with_layers(changes.get(layer.name, layer) for layer in self.layers)


def output_shape(layer: Layer, inputs: list[Shape]) -> Shape:
    if layer.facts.arity not in (None, len(inputs)):
        raise ValueError(f"{layer.op} takes {layer.facts.arity} inputs, and {layer.name} has {len(inputs)}")
    return layer.facts.shape(layer, inputs)
