"""Put a model's preprocessing inside its graph."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from edgeleaf_export.ir import INPUT, Graph, Layer, affine
from edgeleaf_export.passes.fold import fold

SCALED, SWAPPED = "photo/scaled", "photo/bgr"  # no imported name holds a slash


def with_scaling(graph: Graph, scale: ArrayLike, shift: ArrayLike, bgr: bool = False) -> Graph:
    """The graph fed pixel * scale + shift. Both are per channel, in the order that the graph takes them."""
    order = slice(None, None, -1 if bgr else 1)
    front = [affine(SCALED, INPUT, np.broadcast_to(scale, 3)[order], np.broadcast_to(shift, 3)[order])]
    if bgr:
        swap = np.eye(3, dtype=np.float32)[::-1, None, None]
        front.append(Layer(SWAPPED, "conv", (SCALED,), swap.copy(), np.zeros(3, np.float32)))
    body = [
        replace(layer, inputs=tuple(front[-1].name if name == INPUT else name for name in layer.inputs))
        for layer in graph.layers[1:]
    ]
    return fold(graph.with_layers([graph[INPUT], *front, *body]))
