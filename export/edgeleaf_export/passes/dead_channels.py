"""Remove channels that no photo can move, or that nothing reads."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from edgeleaf_export.channels import OPAQUE, WIDTH_STEP, keep_channels, tidy, trace
from edgeleaf_export.graph import BOUNDS, FUNCTIONS, INPUT, NO_PADS, WEIGHTED, Array, Graph, Layer

NEGLIGIBLE = 1e-7  # the most that a dead channel may add to any sum: below float32's resolution at 1
HUGE = 1e30  # bounds grow with depth; this keeps them finite


def remove_dead_channels(graph: Graph) -> Graph:
    channels, bounds = trace(graph), _bounds(graph)
    convolutions = [layer for layer in graph.layers if layer.op == "conv"]
    keep = channels.fixed.copy()
    for layer in convolutions:
        low, high = _read_bounds(layer, bounds)
        effect = np.abs(layer.weight).sum((1, 2)).max(0) * (high - low)
        keep[channels.ids[layer.inputs[0]][effect > NEGLIGIBLE]] = True
    for group in channels.groups:
        live = int(keep[group].sum())
        keep[group[~keep[group]][: -live % WIDTH_STEP if live else WIDTH_STEP]] = True
    if keep.all():
        return graph
    changes = {}
    for layer in convolutions:
        low, high = _read_bounds(layer, bounds)
        constant = np.where(keep[channels.ids[layer.inputs[0]]], 0, (low + high) / 2)
        bias = layer.bias + layer.weight.sum((1, 2)) @ constant
        changes[layer.name] = replace(layer, bias=bias.astype(np.float32))
    return tidy(keep_channels(graph.replacing(changes), channels, keep) or graph)


def _read_bounds(layer: Layer, bounds: dict[str, Array]) -> Array:
    """The bounds of what a layer's window sees, its padding included."""
    low, high = bounds[layer.inputs[0]]
    padded = layer.pads != NO_PADS and layer.op not in ("maxpool", "avgpool")
    return np.stack([np.minimum(low, 0), np.maximum(high, 0)] if padded else [low, high])


def _bounds(graph: Graph) -> dict[str, Array]:
    """The lowest and highest value of each channel over all possible photos, by interval arithmetic."""
    bounds = {INPUT: np.array([[0.0] * 3, [255.0] * 3]) - graph[INPUT].offset}
    for layer in graph.layers[1:]:
        inputs = [bounds[name] for name in layer.inputs]
        result = _read_bounds(layer, bounds)
        if layer.op in WEIGHTED:
            centre, radius = result.mean(0), (result[1] - result[0]) / 2
            total, reach = layer.weight.sum((1, 2), np.float64), np.abs(layer.weight).sum((1, 2), np.float64)
            if layer.op == "conv":
                centre, radius = total @ centre, reach @ radius
            else:
                centre, radius = total.ravel() * centre, reach.ravel() * radius
            result = np.stack([centre - radius, centre + radius]) + layer.bias
        elif layer.op == "concat":
            result = np.concatenate(inputs, axis=1)
        elif layer.op == "add":
            result = inputs[0] + inputs[1]
        elif layer.op == "mul":
            corners = inputs[0][:, None] * inputs[1][None]
            result = np.stack([corners.min((0, 1)), corners.max((0, 1))])
        elif layer.op == "sigmoid":
            result = expit(result)
        elif layer.op in (*FUNCTIONS, *OPAQUE):
            result = np.outer([-HUGE, HUGE], np.ones(graph.shapes[layer.name][2]))
        # Far out, rounding could make a wide interval look narrow: open it fully instead.
        result = np.where(np.abs(result).max(0) > HUGE / 1e15, np.array([[-HUGE], [HUGE]]), result)
        bounds[layer.name] = np.clip(result, *BOUNDS[layer.activation])
    return bounds
