"""Remove channels that no photo can move, or that nothing reads."""

from dataclasses import replace

import numpy as np

from edgeleaf_export.ir import BOUNDS, Array, Graph
from edgeleaf_export.ir.channels import WIDTH_STEP, keep_channels, trace
from edgeleaf_export.ir.ops import HUGE, padded_bounds
from edgeleaf_export.passes.fold import fold

NEGLIGIBLE = 1e-7  # the most that a dead channel may add to any sum: below float32's resolution at 1


def remove_dead_channels(graph: Graph) -> Graph:
    channels, bounds = trace(graph), _bounds(graph)
    reads = {each: padded_bounds(each, [bounds[each.inputs[0]]]) for each in graph.layers if each.mixes}
    keep = channels.fixed.copy()
    for layer, (low, high) in reads.items():
        effect = np.abs(layer.weight).sum((1, 2)).max(0) * (high - low)
        keep[channels.ids[layer.inputs[0]][effect > NEGLIGIBLE]] = True
    for group in channels.groups:
        live = int(keep[group].sum())
        keep[group[~keep[group]][: -live % WIDTH_STEP if live else WIDTH_STEP]] = True
    if keep.all():
        return graph
    changes = {}
    for layer, (low, high) in reads.items():
        constant = np.where(keep[channels.ids[layer.inputs[0]]], 0, (low + high) / 2)
        changes[layer.name] = replace(layer, bias=(layer.bias + layer.respond(constant)).astype(np.float32))
    return fold(keep_channels(graph.replacing(changes), channels, keep) or graph)


def _bounds(graph: Graph) -> dict[str, Array]:
    """The lowest and highest value of each channel over all possible photos, by interval arithmetic."""
    bounds: dict[str, Array] = {}
    for layer in graph.layers:
        result = layer.facts.bounds(layer, [bounds[name] for name in layer.inputs])
        result = np.broadcast_to(result, (2, graph.shapes[layer.name][2]))
        # Far out, rounding could make a wide interval look narrow: open it fully instead.
        result = np.where(np.abs(result).max(0) > HUGE / 1e15, np.array([[-HUGE], [HUGE]]), result)
        bounds[layer.name] = np.clip(result, *BOUNDS[layer.activation])
    return bounds
