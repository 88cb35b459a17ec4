"""Exact rewrites that save work."""

from dataclasses import replace

import numpy as np

from edgeleaf_export.graph import NO_PADS, Graph, Layer
from edgeleaf_export.passes.dead_channels import remove_dead_channels
from edgeleaf_export.passes.fold import FOLDS
from edgeleaf_export.passes.rewrite import rewrite


def pool_first(graph: Graph, layer: Layer) -> list[Layer] | None:
    """Averaging commutes with a linear 1x1 convolution, which then sees fewer pixels."""
    conv = graph.sole_source(layer)
    if layer.op not in ("avgpool", "mean") or conv is None:
        return None
    if conv.op != "conv" or not conv.pointwise or conv.activation:
        return None
    return [
        replace(layer, name=f"{layer.name}/pool", inputs=conv.inputs),
        replace(conv, name=layer.name, inputs=(f"{layer.name}/pool",)),
    ]


def absorb_affine(graph: Graph, layer: Layer) -> list[Layer] | None:
    """A scale and shift with no activation join the convolution after them."""
    source = graph.sole_source(layer)
    if layer.op != "conv" or source is None or not source.is_affine or source.activation:
        return None
    if layer.pads != NO_PADS and source.bias.any():
        return None  # the padding would be shifted too
    bias = layer.bias + layer.weight.sum((1, 2), np.float64) @ source.bias
    weight = layer.weight * source.weight.ravel()
    return [replace(layer, inputs=source.inputs, weight=weight, bias=bias.astype(np.float32))]


def simplify(graph: Graph) -> Graph:
    return remove_dead_channels(rewrite(graph, [*FOLDS, pool_first, absorb_affine]))
