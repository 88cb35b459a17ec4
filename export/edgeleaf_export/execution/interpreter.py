"""Run a graph layer by layer in Keras ops, for the passes that look inside it or need its gradients."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import scipy.linalg
from keras import ops

from edgeleaf_export.ir import INPUT, NO_PADS, Array, Graph, Layer, QuantParams, same_pads
from edgeleaf_runtime.engines import handcrafted_input

Tensor = Any  # the backend's, [photos, height, width, channels]


def kernel_of(layer: Layer) -> Array:
    """The weight in Keras's layout: [height, width, inputs of each group, out]."""
    return layer.weight.transpose(1, 2, 3, 0)


def fake_quantize(values: Tensor, quant: QuantParams | None) -> Tensor:
    assert quant is not None
    return ops.round(ops.clip(values, *quant.bounds) * (1 / quant.scale)) * quant.scale


def padded(layer: Layer, values: Tensor) -> Tensor:
    top, left, bottom, right = layer.pads
    if layer.pads == NO_PADS:
        return values
    fill = -1e30 if layer.op == "maxpool" else 0
    return ops.pad(values, [(0, 0), (top, bottom), (left, right), (0, 0)], constant_values=fill)


def _slide(run: Callable[..., Tensor], layer: Layer, values: Tensor, kernel: Any) -> Tensor:
    if layer.pads != NO_PADS and layer.pads == same_pads(values.shape[1:], layer.kernel, layer.stride):
        return run(values, kernel, layer.stride, "same")
    return run(padded(layer, values), kernel, layer.stride, "valid")


def _grouped(layer: Layer, values: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
    """As a block-diagonal kernel: on a processor, TensorFlow has no gradient for groups."""
    blocks = scipy.linalg.block_diag(*np.ones((layer.groups, kernel.shape[2], layer.group_size), np.float32))
    return _slide(ops.conv, layer, values, ops.tile(kernel, (1, 1, layer.groups, 1)) * blocks) + bias


def _depthwise(layer: Layer, values: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
    if layer.is_affine:
        return values * ops.reshape(kernel, [-1]) + bias
    return _slide(ops.depthwise_conv, layer, values, ops.reshape(kernel, (*layer.kernel, -1, 1))) + bias


def _features(_: Layer, values: Tensor) -> Tensor:
    return ops.convert_to_tensor(
        handcrafted_input(ops.convert_to_numpy(values).astype(np.uint8))[:, None, None]
    )


# Each takes the layer, its inputs, and then its kernel and bias if it has them.
KERNELS: dict[str, Callable[..., Tensor]] = {
    "input": lambda layer, x: ops.cast(x, "float32") - layer.offset,
    "features": _features,
    "conv": lambda layer, x, kernel, bias: _slide(ops.conv, layer, x, kernel) + bias,
    "grouped": _grouped,
    "depthwise": _depthwise,
    "add": lambda _, x, y: x + y,
    "mul": lambda _, x, y: x * y,
    "concat": lambda _, *inputs: ops.concatenate(inputs, axis=3),
    "maxpool": lambda layer, x: _slide(ops.max_pool, layer, x, layer.kernel),
    "avgpool": lambda layer, x: _slide(ops.average_pool, layer, x, layer.kernel),
    "mean": lambda _, x: ops.mean(x, axis=(1, 2), keepdims=True),
    "max": lambda _, x: ops.max(x, axis=(1, 2), keepdims=True),
    "pad": padded,
    "upsample": lambda layer, x: ops.repeat(ops.repeat(x, layer.factor[0], 1), layer.factor[1], 2),
    "resize": lambda layer, x: ops.image.resize(x, layer.shape[:2]),
    "reshape": lambda layer, x: ops.reshape(x, (-1, *layer.shape)),
    "softmax": lambda _, x: ops.softmax(x),
    "sigmoid": lambda _, x: ops.sigmoid(x),
    "tanh": lambda _, x: ops.tanh(x),
    "elu": lambda _, x: ops.elu(x),
    "hardswish": lambda _, x: ops.hard_swish(x),
    "gelu": lambda _, x: ops.gelu(x, approximate=False),
    "erf": lambda _, x: ops.erf(x),
    "softplus": lambda _, x: ops.softplus(x),
}


def apply(layer: Layer, inputs: Sequence[Tensor], parameters: Sequence[Tensor] = ()) -> Tensor:
    """One layer in float. `parameters` stand in for its kernel and bias."""
    if layer.weighted and not parameters:
        parameters = ops.convert_to_tensor(kernel_of(layer)), layer.bias
    values = KERNELS[layer.op](layer, *inputs, *parameters)
    return getattr(ops, layer.activation)(values) if layer.activation else values


class Walk:
    """A graph run one layer at a time over a batch, holding only the tensors that are still to be read."""

    def __init__(self, graph: Graph, photos: Array) -> None:
        self.graph = graph
        self._values = {INPUT: apply(graph[INPUT], [ops.convert_to_tensor(photos)])}
        self._reads = Counter(name for layer in graph.layers for name in layer.inputs)

    def inputs(self, layer: Layer) -> list[Tensor]:
        return [
            fake_quantize(self._values[name], self.graph[name].quant)
            if layer.int8 and not self.graph[name].int8
            else self._values[name]
            for name in layer.inputs
        ]

    def step(self, layer: Layer) -> Tensor:
        """Run the next layer, which may be an altered copy of the graph's. Int8 layers are simulated."""
        values = apply(layer, self.inputs(layer))
        if layer.int8 and layer.facts.quantization != "copy":
            values = fake_quantize(values, layer.quant)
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
