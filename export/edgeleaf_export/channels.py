"""Follow each channel through the graph, and take channels out of it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from edgeleaf_export.graph import INPUT, Array, Graph, Layer, affine
from edgeleaf_export.passes.fold import FOLDS
from edgeleaf_export.passes.rewrite import rewrite

WIDTH_STEP = 8  # int8 kernels work on whole groups of channels, so narrower steps save nothing
OPAQUE = ("measures", "reshape", "softmax")  # no channel can be followed through these


def components(count: int, pairs: list[tuple[Array, Array]]) -> Array:
    """A number for each of `count` things, the same for those that `pairs` link."""
    left, right = (np.concatenate([np.zeros(0, int), *(pair[side] for pair in pairs)]) for side in (0, 1))
    links = coo_array((np.ones(len(left)), (left, right)), shape=(count, count))
    labels: Array = connected_components(links, directed=False)[1]
    return labels


@dataclass(frozen=True)
class Channels:
    """Each tensor's channels as numbers. Those that a concatenation copies or an add joins share one."""

    ids: dict[str, Array]
    count: int
    fixed: Array  # which ids cannot change, such as the photo's and the logits'

    @cached_property
    def groups(self) -> list[Array]:
        """The free ids, in sets that always appear together: the unit whose width can be chosen."""
        signature = np.zeros(self.count, np.int64)
        for ids in self.ids.values():
            signature = np.unique(2 * signature + np.isin(np.arange(self.count), ids), return_inverse=True)[1]
        free = np.flatnonzero(~self.fixed)
        return [free[signature[free] == each] for each in np.unique(signature[free])]


def trace(
    graph: Graph, makers: tuple[str, ...] = ("conv",), joiners: tuple[str, ...] = ("add", "mul")
) -> Channels:
    """`makers` start new channels and `joiners` tie their inputs'; other ops pass on their first input's."""
    ids, count = {INPUT: np.arange(3)}, 3
    pairs, pinned = [], [ids[INPUT]]
    for layer in graph.layers[1:]:
        inputs = [ids[name] for name in layer.inputs]
        if layer.op in (*makers, *OPAQUE):
            ids[layer.name] = count + np.arange(graph.shapes[layer.name][2])
            count += len(ids[layer.name])
        else:
            ids[layer.name] = np.concatenate(inputs) if layer.op == "concat" else inputs[0]
        if layer.op in OPAQUE:
            pinned += [inputs[0], ids[layer.name]]
        elif layer.op in joiners and len(inputs[0]) == len(inputs[1]):
            pairs.append((inputs[0], inputs[1]))
        elif layer.op in joiners:  # one channel, repeated
            pinned += inputs if layer.op == "add" else inputs[1:]
    merged = components(count, pairs)
    ids = {name: merged[each] for name, each in ids.items()}
    fixed = np.zeros(merged.max() + 1, bool)
    fixed[merged[np.concatenate(pinned)]] = fixed[ids[graph.output.name]] = True
    return Channels(ids, len(fixed), fixed)


def keep_channels(graph: Graph, channels: Channels, keep: Array) -> Graph | None:
    """The graph with only the ids in the mask `keep`, or None if that would cut it in two.

    A branch that loses all its channels goes, where a concatenation or an add has another to carry on with.
    Layers that remain keep their names.
    """
    layers: dict[str, Layer] = {INPUT: graph[INPUT]}
    for layer in graph.layers[1:]:
        rows = keep[channels.ids[layer.name]]
        inputs = tuple(name for name in layer.inputs if name in layers)
        lost = [name for name in layer.inputs if name not in layers]
        if not rows.any() or not inputs:
            continue
        if layer.op == "mul" and lost:
            continue
        if layer.op == "concat" and any(keep[channels.ids[name]].any() for name in lost):
            return None
        if layer.op == "add" and lost:
            if graph.shapes[inputs[0]] != graph.shapes[layer.name]:
                return None
            ones = np.ones(rows.sum())
            layer = affine(layer.name, inputs[0], ones, 0 * ones, layer.activation)
        elif layer.op == "conv":
            weight = layer.weight[rows][..., keep[channels.ids[inputs[0]]]]
            layer = replace(layer, weight=weight, bias=layer.bias[rows])
        elif layer.op == "depthwise":
            layer = replace(layer, weight=layer.weight[rows], bias=layer.bias[rows])
        layers[layer.name] = replace(layer, inputs=inputs)
    return graph.with_layers(layers.values()) if graph.output.name in layers else None


def tidy(graph: Graph) -> Graph:
    """Remove the idle layers that `keep_channels` leaves where a branch went."""
    return rewrite(graph, FOLDS)
