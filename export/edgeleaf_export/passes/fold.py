"""The folds that any converter makes. The reference gets these and no more, so speed-ups over it are fair."""

from dataclasses import replace

import numpy as np

from edgeleaf_export.ir import NO_PADS, Graph, Layer
from edgeleaf_export.passes.rewrite import Rule, rewrite

TINY = 1e-18  # the product of two smaller numbers is denormal, which is very slow on many processors


def _only_activates(layer: Layer) -> bool:
    return layer.is_affine and bool((abs(layer.weight - 1) < 2e-7).all()) and not layer.bias.any()


def fold_affine(graph: Graph, layer: Layer) -> list[Layer] | None:
    """A scale, shift and activation join the layer before them."""
    source = graph.sole_source(layer)
    if not layer.is_affine or source is None or source.activation:
        return None
    merged = replace(source, name=layer.name, activation=layer.activation)
    if source.weighted:
        bias = source.bias * layer.weight.ravel() + layer.bias
        return [replace(merged, weight=source.weight * layer.weight, bias=bias)]
    return [merged] if source.facts.channels == "sum" and _only_activates(layer) else None


def fold_pad(graph: Graph, layer: Layer) -> list[Layer] | None:
    """Zero padding joins the window that reads it."""
    if not (layer.weighted or layer.op == "maxpool") or layer.pads != NO_PADS:
        return None
    pad = graph[layer.inputs[0]]
    if pad.op != "pad" or max(pad.pads) >= min(layer.kernel):
        return None
    if not layer.weighted and not graph.never_negative(pad.name):
        return None
    return [replace(layer, inputs=pad.inputs, pads=pad.pads)]


def drop_identity(graph: Graph, layer: Layer) -> str | None:
    if _only_activates(layer):
        idle = not layer.activation or (layer.activation == "relu" and graph.never_negative(layer.inputs[0]))
    else:
        idle = layer.facts.channels == "concat" and len(layer.inputs) == 1
    return layer.inputs[0] if idle else None


def flush_tiny(graph: Graph, layer: Layer) -> list[Layer] | None:
    if not any(((values != 0) & (np.abs(values) < TINY)).any() for values in (layer.weight, layer.bias)):
        return None
    weight, bias = (np.where(np.abs(values) < TINY, 0, values) for values in (layer.weight, layer.bias))
    return [replace(layer, weight=weight, bias=bias)]


FOLDS: list[Rule] = [drop_identity, fold_affine, fold_pad, flush_tiny]


def fold(graph: Graph) -> Graph:
    """Also removes the idle layers that are left where a branch was pruned away."""
    return rewrite(graph, FOLDS)
