"""Give the channels of each tensor one range, so that a single int8 scale serves them all. Exact.

A concatenation forces one scale on a whole dense block, where one channel can be hundreds of times larger
than the rest, which then round to nothing. Each channel is scaled where it is made, and every reader undoes it.
"""

from dataclasses import replace

import numpy as np

from edgeleaf_export.channels import components, trace
from edgeleaf_export.forward import activations
from edgeleaf_export.graph import WEIGHTED, Array, Graph

# A channel that the photos hardly moved may be louder on others, so it is given this share of the
# typical channel's range at least.
FLOOR = 0.5


def equalize(graph: Graph, photos: Array) -> Graph:
    channels = trace(graph, makers=WEIGHTED, joiners=("add",))
    ids, locked = channels.ids, channels.fixed.copy()
    for layer in graph.layers:
        if layer.activation == "relu6":  # its ceiling does not scale
            locked[ids[layer.name]] = True
        if layer.op == "mul":  # the product carries the first input's scale only
            locked[ids[layer.inputs[1]]] = True

    reach = np.zeros(channels.count)
    for layer, values in activations(graph, photos):
        if layer.op in (*WEIGHTED, "add"):
            np.maximum.at(reach, ids[layer.name], np.maximum(values.max((0, 1)), -values.min((0, 1))))

    # Channels that meet in any tensor end up sharing a scale, and so a target.
    family = components(channels.count, [(each[:-1], each[1:]) for each in ids.values()])
    factor = np.ones(channels.count)
    for members in (family == each for each in np.unique(family)):
        moved = reach[members & (reach > 0)]
        if len(moved):
            typical = np.median(moved)
            target = reach[members & locked].max(initial=0) or typical
            factor[members] = target / np.maximum(reach[members], FLOOR * typical)
    factor[locked] = 1

    changes = {}
    for layer in graph.layers:
        if layer.op in WEIGHTED:
            made, read = factor[ids[layer.name]], factor[ids[layer.inputs[0]]]
            undo = read if layer.op == "conv" else read[:, None, None, None]
            weight, bias = layer.weight * made[:, None, None, None] / undo, layer.bias * made
            changes[layer.name] = replace(
                layer, weight=weight.astype(np.float32), bias=bias.astype(np.float32)
            )
    return graph.replacing(changes)
