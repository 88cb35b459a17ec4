"""Follow each channel through the graph, and take channels out of it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from edgeleaf_export.ir import INPUT, Array, Graph, Layer, affine

WIDTH_STEP = 8  # int8 kernels work on whole groups of channels, so narrower steps save nothing


def components(count: int, pairs: list[tuple[Array, Array]]) -> Array:
    """A number for each of `count` things, the same for those that `pairs` link."""
    left, right = (np.concatenate([np.zeros(0, int), *(pair[side] for pair in pairs)]) for side in (0, 1))
    links = coo_array((np.ones(len(left)), (left, right)), shape=(count, count))
    labels: Array = connected_components(links, directed=False)[1]
    return labels


@dataclass(frozen=True)
class Channels:
    """Each tensor's channels as numbers. Those that must stay or go together share one.

    They are the copies that a concatenation makes, the inputs that an add joins, and all of one group of a
    grouped convolution.
    """

    ids: dict[str, Array]
    count: int
    fixed: Array  # which ids cannot change, such as the photo's and the logits'

    @cached_property
    def groups(self) -> list[Array]:
        """The free ids, in sets that always appear together: the unit whose width can be chosen."""
        signature = np.zeros(self.count, np.int64)
        for ids in self.ids.values():
            copies = np.bincount(ids, minlength=self.count)
            signature = np.unique((copies.max() + 1) * signature + copies, return_inverse=True)[1]
        free = np.flatnonzero(~self.fixed)
        return [free[signature[free] == each] for each in np.unique(signature[free])]


def trace(graph: Graph, scales: bool = False) -> Channels:
    """With `scales`, ids are shared only by the channels that must have one scale."""
    ids, count = {INPUT: np.arange(3)}, 3
    pairs, pinned = [], [ids[INPUT]]
    for layer in graph.layers[1:]:
        kind = "mix" if scales and layer.weighted else layer.facts.channels
        inputs = [ids[name] for name in layer.inputs]
        if kind in ("mix", "group", "opaque"):
            ids[layer.name] = count + np.arange(graph.shapes[layer.name][2])
            count += len(ids[layer.name])
        else:
            ids[layer.name] = np.concatenate(inputs) if kind == "concat" else inputs[0]
        if kind == "opaque":
            pinned += [inputs[0], ids[layer.name]]
        elif kind == "group":
            members = np.hstack([each.reshape(layer.groups, -1) for each in (inputs[0], ids[layer.name])])
            pairs.append((members[:, 1:].ravel(), members[:, :-1].ravel()))
        elif kind == "sum" or (kind == "product" and not scales):
            if len(inputs[0]) == len(inputs[1]):
                pairs.append((inputs[0], inputs[1]))
            else:  # one channel, repeated
                pinned += inputs if kind == "sum" else inputs[1:]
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
        rows, kind = keep[channels.ids[layer.name]], layer.facts.channels
        inputs = tuple(name for name in layer.inputs if name in layers)
        lost = [name for name in layer.inputs if name not in layers]
        if not rows.any() or not inputs or (kind == "product" and lost):
            continue
        if kind == "concat" and any(keep[channels.ids[name]].any() for name in lost):
            return None
        if kind == "sum" and lost:
            if graph.shapes[inputs[0]] != graph.shapes[layer.name]:
                return None
            ones = np.ones(rows.sum())
            layer = affine(layer.name, inputs[0], ones, 0 * ones, layer.activation)
        elif layer.weighted:
            weight = layer.weight[rows][..., keep[channels.ids[inputs[0]]] if layer.mixes else slice(None)]
            layer = replace(layer, weight=weight, bias=layer.bias[rows])
        layers[layer.name] = replace(layer, inputs=inputs)
    return graph.with_layers(layers.values()) if graph.output.name in layers else None
