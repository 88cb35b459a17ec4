"""Give the channels of each tensor one range, so that a single int8 scale serves them all. Exact.

A concatenation forces one scale on a whole dense block, where one channel can be hundreds of times larger
than the rest, which then round to nothing. So each channel is centred and scaled where it is made, and every
reader undoes that.
"""

from dataclasses import replace

import numpy as np

from edgeleaf_export.execution.interpreter import activations
from edgeleaf_export.ir import NO_PADS, Array, Graph
from edgeleaf_export.ir.channels import Channels, components, trace
from edgeleaf_export.passes.gated_activations import saturation_range, scale_the_gate, with_scales_after_gates
from edgeleaf_export.passes.rewrite import rewrite

# A channel that the photos hardly moved may be louder on others, so it is given this share of the
# typical channel's range at least.
FLOOR = 0.5


def equalize(graph: Graph, photos: Array) -> Graph:
    graph = with_scales_after_gates(graph)
    channels = trace(graph, scales=True)
    ids = channels.ids
    low, high = np.full(channels.count, np.inf), np.full(channels.count, -np.inf)
    low[channels.fixed] = high[channels.fixed] = 0
    for layer, values in activations(graph, photos):
        if layer.weighted or layer.facts.channels == "sum":
            limits = saturation_range(graph, layer)
            np.minimum.at(low, ids[layer.name], np.clip(values.min((0, 1)), *limits))
            np.maximum.at(high, ids[layer.name], np.clip(values.max((0, 1)), *limits))
    scalable, movable = _freedom(graph, channels)
    centre = np.where(movable, (low + high) / 2, 0)
    factor = _factors(channels, np.maximum(high - centre, centre - low), scalable)

    changes = {}
    for layer in graph.layers:
        if layer.weighted:
            made, read = ids[layer.name], ids[layer.inputs[0]]
            bias = layer.bias + layer.respond(centre[read]) - centre[made]
            weight = layer.weight * factor[made][:, None, None, None] / layer.per_input(factor[read])
            changes[layer.name] = replace(
                layer, weight=weight.astype(np.float32), bias=(bias * factor[made]).astype(np.float32)
            )
    return rewrite(graph.replacing(changes), [scale_the_gate])


def _freedom(graph: Graph, channels: Channels) -> tuple[Array, Array]:
    """Which channels can be scaled, and which shifted, with their readers able to undo it."""
    scalable, movable, ids = ~channels.fixed, ~channels.fixed, channels.ids
    for layer in graph.layers:
        commutes = layer.facts.commutes
        if layer.activation == "relu6" or commutes == "nothing":  # a ceiling or a curve does not scale
            scalable[ids[layer.name]] = False
        if layer.facts.channels == "product":  # the product carries the first input's scale only
            scalable[ids[layer.inputs[1]]] = False
            for scale in filter(lambda user: user.is_affine, graph.users[layer.name]):
                movable[ids[scale.name]] = False
        if layer.activation or commutes == "nothing":
            movable[ids[layer.name]] = False
        if commutes == "scale" or layer.pads != NO_PADS:
            for name in layer.inputs:
                movable[ids[name]] = False
    return scalable, movable


def _factors(channels: Channels, reach: Array, scalable: Array) -> Array:
    # Channels that meet in any tensor end up sharing a scale, and so a target.
    family = components(channels.count, [(each[:-1], each[1:]) for each in channels.ids.values()])
    factor = np.ones(channels.count)
    for members in (family == each for each in np.unique(family)):
        moved = reach[members & (reach > 0)]
        if len(moved):
            typical = np.median(moved)
            target = reach[members & ~scalable].max(initial=0) or typical
            factor[members] = target / np.maximum(reach[members], FLOOR * typical)
    return np.where(scalable, factor, 1)
