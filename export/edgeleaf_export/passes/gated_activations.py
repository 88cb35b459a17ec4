"""Activations that are a value times a gate: found however they were spelt, and split again for int8."""

from dataclasses import replace

import numpy as np

from edgeleaf_export.ir import Array, Graph, Layer, affine
from edgeleaf_export.passes.rewrite import Rule

SIGMOID_REACH = 7.0  # beyond it, an int8 sigmoid is 0 or 1
GATE_OPS = ("sigmoid", "softmax", "tanh", "erf")


def _uniform(layer: Layer) -> tuple[float, float] | None:
    if layer.is_affine and np.ptp(layer.weight) == 0 == np.ptp(layer.bias):
        return float(layer.weight.flat[0]), float(layer.bias[0])
    return None


def _peeled(graph: Graph, name: str) -> tuple[Layer, float, float]:
    """The tensor as layer * scale + shift, looking through one plain affine layer."""
    layer = graph[name]
    if not layer.activation and (uniform := _uniform(layer)):
        return graph[layer.inputs[0]], *uniform
    return layer, 1.0, 0.0


def _is_gate(graph: Graph, name: str) -> bool:
    layer = _peeled(graph, name)[0]
    return layer.op in GATE_OPS or (layer.is_affine and layer.activation == "relu6")


def gate_second(graph: Graph, layer: Layer) -> list[Layer] | None:
    """The passes take a product's channels, and their scales, from its first input."""
    if layer.facts.channels not in ("sum", "product"):
        return None
    ranks = [(graph.shapes[name][::-1], not _is_gate(graph, name)) for name in layer.inputs]
    return [replace(layer, inputs=layer.inputs[::-1])] if ranks[0] < ranks[1] else None


def find_activation(graph: Graph, layer: Layer) -> list[Layer] | None:
    """Hard-swish and GELU, which the engines have float kernels for."""
    if layer.op != "mul" or layer.activation:
        return None
    gate, gain, lift = _peeled(graph, layer.inputs[1])
    for value, scale, shift in ((graph[layer.inputs[0]], 1.0, 0.0), _peeled(graph, layer.inputs[0])):
        if shift or not gate.inputs:
            continue
        inner, *argument = _peeled(graph, gate.inputs[0])
        if gate.activation == "relu6" and gate.inputs == (value.name,) and not lift:
            if not np.allclose(_uniform(gate) or 0, (1, 3), 1e-6):
                continue
            found, factor = Layer(f"{layer.name}/hardswish", "hardswish", (value.name,)), 6 * gain * scale
        elif (
            gate.op == "erf" and inner is value and np.allclose([*argument, lift], [0.5**0.5, 0, gain], 1e-6)
        ):
            found, factor = Layer(f"{layer.name}/gelu", "gelu", (value.name,)), 2 * gain * scale
        else:
            continue
        ones = np.ones(graph.shapes[layer.name][2])
        return [found, affine(layer.name, found.name, factor * ones, 0 * ones)]
    return None


def split_hardswish(graph: Graph, layer: Layer) -> list[Layer] | None:
    """As ops that XNNPACK has int8 kernels for, and that leave the value's channels free to be equalized."""
    if layer.op != "hardswish":
        return None
    (value,), ones = layer.inputs, np.ones(graph.shapes[layer.name][2])
    gate = affine(f"{layer.name}/gate", value, ones, 3 * ones, "relu6")
    product = Layer(f"{layer.name}/product", "mul", (value, gate.name))
    return [gate, product, affine(layer.name, product.name, ones / 6, 0 * ones)]


def copy_for_sigmoid(graph: Graph, layer: Layer) -> list[Layer] | None:
    """A Swish's sigmoid reads a copy, so that the value's own channels are free to be equalized."""
    if layer.op != "sigmoid" or len(graph.users[layer.inputs[0]]) == 1:
        return None
    ones = np.ones(graph.shapes[layer.name][2])
    copy = affine(f"{layer.name}/copy", layer.inputs[0], ones, 0 * ones)
    return [copy, replace(layer, inputs=(copy.name,))]


def swish_copy(graph: Graph, layer: Layer) -> Layer | None:
    """If the layer is a Swish's product, the copy that undoes its value's equalization."""
    if layer.op != "mul" or layer.activation or f"{layer.inputs[1]}/copy" not in graph:
        return None
    copy = graph[f"{layer.inputs[1]}/copy"]
    return copy if copy.inputs == layer.inputs[:1] and copy.weight.all() else None


def _excites(graph: Graph, layer: Layer) -> bool:
    """Whether the layer multiplies each channel of a map by a number of its own."""
    return layer.op == "mul" and graph.shapes[layer.inputs[1]] == (1, 1, graph.shapes[layer.name][2])


def with_scales_after_gates(graph: Graph) -> Graph:
    """A gate may all but shut some channels, so its product needs scales of its own."""
    layers = []
    for layer in graph.layers:
        if _excites(graph, layer):
            ones, product = np.ones(graph.shapes[layer.name][2]), replace(layer, name=f"{layer.name}/gated")
            layers += [product, affine(layer.name, product.name, ones, 0 * ones)]
        else:
            layers.append(layer)
    return graph.with_layers(layers)


def scale_the_gate(graph: Graph, layer: Layer) -> list[Layer] | None:
    """Those scales then move to the gate, which is one pixel."""
    product = graph.sole_source(layer)
    if (
        not layer.is_affine
        or layer.activation
        or layer.bias.any()
        or not (product and _excites(graph, product))
    ):
        return None
    gate = replace(layer, name=f"{layer.name}/gate", inputs=product.inputs[1:])
    return [gate, replace(product, name=layer.name, inputs=(product.inputs[0], gate.name))]


def saturation_range(graph: Graph, layer: Layer) -> tuple[Array | float, Array | float]:
    """For each channel, the values past which the layer's readers give the same result. Ranges end there."""
    users = graph.users[layer.name]
    if [user.op for user in users] == ["sigmoid"]:
        return -SIGMOID_REACH, SIGMOID_REACH
    if len(users) == 2 and users[0].is_affine and (users[0].weight > 0).all():
        copy, product = users
        gate, *others = graph.users[copy.name] if not copy.activation else [copy]
        shut = -SIGMOID_REACH if gate.op == "sigmoid" else 0.0 if gate is copy else None
        if (
            shut is not None
            and not others
            and product.op == "mul"
            and product.inputs == (layer.name, gate.name)
        ):
            return (shut - copy.bias) / copy.weight.ravel(), np.inf
    return -np.inf, np.inf


GATES: list[Rule] = [gate_second, find_activation]
