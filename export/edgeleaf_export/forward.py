"""Run a graph layer by layer in Keras ops, for the passes that look inside it or need its gradients."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from keras import ops

from edgeleaf_export.graph import (
    FUNCTIONS,
    INPUT,
    MOVERS,
    NO_PADS,
    WEIGHTED,
    Array,
    Graph,
    Layer,
    Quant,
    same_pads,
)
from edgeleaf_runtime.engines import measures

Tensor = Any  # the backend's, [photos, height, width, channels]
SPELT: dict[str, Any] = {"hardswish": ops.hard_swish, "gelu": partial(ops.gelu, approximate=False)}


def kernel_of(layer: Layer) -> Array:
    """The weight in Keras's layout."""
    return layer.weight.transpose((1, 2, 3, 0) if layer.op == "conv" else (1, 2, 0, 3))


def on_grid(values: Tensor, quant: Quant | None) -> Tensor:
    assert quant is not None
    return ops.round(ops.clip(values, *quant.bounds) * (1 / quant.scale)) * quant.scale


def padded(layer: Layer, values: Tensor) -> Tensor:
    top, left, bottom, right = layer.pads
    if layer.pads == NO_PADS:
        return values
    fill = -1e30 if layer.op == "maxpool" else 0
    return ops.pad(values, [(0, 0), (top, bottom), (left, right), (0, 0)], constant_values=fill)


def apply(layer: Layer, inputs: Sequence[Tensor], parameters: tuple[Tensor, Tensor] | None = None) -> Tensor:
    """One layer in float. `parameters` stand in for its kernel and bias."""
    values, padding = inputs[0], "valid"
    if layer.pads != NO_PADS and layer.op != "pad":
        if layer.pads == same_pads(values.shape[1:], layer.kernel, layer.stride):
            padding = "same"
        else:
            values = padded(layer, values)
    if layer.op in WEIGHTED:
        kernel, bias = parameters or (ops.convert_to_tensor(kernel_of(layer)), layer.bias)
        if layer.is_affine:
            values = values * ops.reshape(kernel, [-1]) + bias
        else:
            convolve = ops.conv if layer.op == "conv" else ops.depthwise_conv
            values = convolve(values, kernel, layer.stride, padding) + bias
    elif layer.op in ("maxpool", "avgpool"):
        pool = ops.max_pool if layer.op == "maxpool" else ops.average_pool
        values = pool(values, layer.kernel, layer.stride, padding)
    elif layer.op == "input":
        values = ops.cast(values, "float32") - layer.offset
    elif layer.op == "measures":
        photos = ops.convert_to_numpy(values).astype(np.uint8)
        values = ops.convert_to_tensor(measures(photos)[:, None, None])
    elif layer.op in ("mean", "max"):
        values = getattr(ops, layer.op)(values, axis=(1, 2), keepdims=True)
    elif layer.op in (*FUNCTIONS, "softmax"):
        values = (SPELT.get(layer.op) or getattr(ops, layer.op))(values)
    elif layer.op == "upsample":
        values = ops.repeat(ops.repeat(values, layer.factor[0], axis=1), layer.factor[1], axis=2)
    elif layer.shape:
        resized = layer.op == "resize"
        values = (
            ops.image.resize(values, layer.shape[:2]) if resized else ops.reshape(values, (-1, *layer.shape))
        )
    elif layer.op == "concat":
        values = ops.concatenate(list(inputs), axis=3)
    elif layer.op == "pad":
        values = padded(layer, values)
    else:
        values = values + inputs[1] if layer.op == "add" else values * inputs[1]
    return getattr(ops, layer.activation)(values) if layer.activation else values


class Walk:
    """A graph run one layer at a time over a batch, holding only the tensors that are still to be read."""

    def __init__(self, graph: Graph, photos: Array) -> None:
        self.graph = graph
        self._values = {INPUT: apply(graph[INPUT], [ops.convert_to_tensor(photos)])}
        self._reads = Counter(name for layer in graph.layers for name in layer.inputs)

    def inputs(self, layer: Layer) -> list[Tensor]:
        return [
            on_grid(self._values[name], self.graph[name].quant)
            if layer.int8 and not self.graph[name].int8
            else self._values[name]
            for name in layer.inputs
        ]

    def step(self, layer: Layer) -> Tensor:
        """Run the next layer, which may be an altered copy of the graph's. Int8 layers are simulated."""
        values = apply(layer, self.inputs(layer))
        if layer.int8 and layer.op not in MOVERS:
            values = on_grid(values, layer.quant)
        self._values[layer.name] = values
        for name in layer.inputs:
            self._reads[name] -= 1
            if not self._reads[name]:
                del self._values[name]
        return values


def activations(graph: Graph, photos: Array, batch: int = 8) -> Iterator[tuple[Layer, Array]]:
    """Each layer's output as [photos, pixels, channels], for one batch of photos after another."""
    for start in range(0, len(photos), batch):
        walk = Walk(graph, photos[start : start + batch])
        for layer in graph.layers[1:]:
            values = np.asarray(ops.convert_to_numpy(walk.step(layer)))
            yield layer, values.reshape(len(values), -1, values.shape[3])
