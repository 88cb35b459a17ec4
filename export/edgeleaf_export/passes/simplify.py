"""Exact rewrites that save work."""

from dataclasses import replace

import numpy as np

from edgeleaf_export.ir import NO_PADS, Graph, Layer, affine
from edgeleaf_export.passes.dead_channels import remove_dead_channels
from edgeleaf_export.passes.fold import FOLDS
from edgeleaf_export.passes.gated_activations import split_hardswish
from edgeleaf_export.passes.rewrite import rewrite
from edgeleaf_export.passes.upsampling import UPSAMPLING


def pool_first(graph: Graph, layer: Layer) -> list[Layer] | None:
    """Averaging commutes with a linear 1x1 convolution, which then sees fewer pixels."""
    conv = graph.sole_source(layer)
    if layer.op not in ("avgpool", "mean") or not (conv and conv.mixes and conv.pointwise) or conv.activation:
        return None
    return [
        replace(layer, name=f"{layer.name}/pool", inputs=conv.inputs),
        replace(conv, name=layer.name, inputs=(f"{layer.name}/pool",)),
    ]


def absorb_affine(graph: Graph, layer: Layer) -> list[Layer] | None:
    """A scale and shift, or a mix of the photo's colours, join the convolution after them."""
    source = graph[layer.inputs[0]] if layer.weighted else None
    if source is None or source.activation or not (source.is_affine or mixes_colours(graph, source)):
        return None
    readers = graph.users[source.name]
    # The padding would be shifted too.
    if any(not each.weighted or (each.pads != NO_PADS and source.bias.any()) for each in readers):
        return None
    if source.is_affine:
        weight = layer.weight * layer.per_input(source.weight.ravel())
    elif layer.mixes:
        weight = layer.weight @ source.weight[:, 0, 0]
    else:
        return None
    bias = (layer.bias + layer.respond(source.bias)).astype(np.float32)
    return [replace(layer, inputs=source.inputs, weight=weight, bias=bias)]


def mixes_colours(graph: Graph, layer: Layer) -> bool:
    return layer.mixes and layer.pointwise and graph.shapes[layer.inputs[0]][2] <= 3


def join_branches(graph: Graph, layer: Layer) -> list[Layer] | None:
    """Concatenated mixes of the same colours are one mix."""
    parts = [graph[name] for name in layer.inputs]
    if layer.facts.channels != "concat" or not all(mixes_colours(graph, each) for each in parts):
        return None
    if len({(each.inputs, each.activation) for each in parts}) > 1:
        return None
    weight, bias = (np.concatenate([getattr(each, key) for each in parts]) for key in ("weight", "bias"))
    return [replace(parts[0], name=layer.name, weight=weight, bias=bias)]


def scale_last(graph: Graph, layer: Layer) -> list[Layer] | None:
    """A plain scale moves past a product or a pool, towards a convolution that can absorb it."""
    if layer.op not in ("mul", "mean", "avgpool") or layer.activation:
        return None
    for at, name in enumerate(layer.inputs):
        scale = graph[name]
        plain = scale.is_affine and not scale.activation and not scale.bias.any()
        if plain and all(user.op not in ("sigmoid", "add", "concat") for user in graph.users[name]):
            inputs = (*layer.inputs[:at], *scale.inputs, *layer.inputs[at + 1 :])
            inner, zeros = f"{layer.name}/unscaled{at}", np.zeros(graph.shapes[layer.name][2])
            return [
                replace(layer, name=inner, inputs=inputs),
                affine(layer.name, inner, scale.weight.ravel() + zeros, zeros),
            ]
    return None


def simplify(graph: Graph) -> Graph:
    return remove_dead_channels(
        rewrite(graph, [*FOLDS, *UPSAMPLING, pool_first, absorb_affine, join_branches])
    )


def simplify_for_int8(graph: Graph) -> Graph:
    split = rewrite(simplify(graph), [split_hardswish])
    return rewrite(split, [*FOLDS, scale_last, absorb_affine])
