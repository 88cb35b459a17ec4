"""Zero single weights. That makes a zipped model smaller, and no engine faster."""

from dataclasses import replace

import numpy as np

from edgeleaf_export.graph import INPUT, Array, Graph, Layer
from edgeleaf_export.lockstep import by_group, fit_in_lockstep, with_mean_of


def sparsify(graph: Graph, share: float, photos: Array) -> Graph:
    """Zero that share of each inner convolution's weights: those that move its outputs least."""

    def fit(layer: Layer, windows: Array, wanted: Array) -> Layer:
        if not layer.combines or INPUT in layer.inputs or layer is graph.output:
            return layer
        spread = by_group(layer, windows).std(1).repeat(len(layer.weight) // layer.groups, axis=0)
        effect = np.abs(layer.weight.reshape(len(layer.weight), -1)) * spread
        rank = effect.argsort(1).argsort(1).reshape(layer.weight.shape)
        weight = np.where(rank < share * effect.shape[1], 0, layer.weight)
        return with_mean_of(wanted, replace(layer, weight=weight), windows)

    return fit_in_lockstep(graph, graph, photos, fit)
