"""Zero single weights. That makes a zipped model smaller, and no engine faster."""

from dataclasses import replace

import numpy as np

from edgeleaf_export.execution.reconstruction import by_group, reconstruct_layers, with_mean_of
from edgeleaf_export.ir import INPUT, Array, Graph, Layer


def sparsify(graph: Graph, share: float, photos: Array) -> Graph:
    """Zero that share of each inner convolution's weights: those that move its outputs least."""

    def fit(layer: Layer, windows: Array, targets: Array) -> Layer:
        if not layer.combines or INPUT in layer.inputs or layer is graph.output:
            return layer
        spread = by_group(layer, windows).std(1).repeat(len(layer.weight) // layer.groups, axis=0)
        effect = np.abs(layer.weight.reshape(len(layer.weight), -1)) * spread
        rank = effect.argsort(1).argsort(1).reshape(layer.weight.shape)
        weight = np.where(rank < share * effect.shape[1], 0, layer.weight)
        return with_mean_of(targets, replace(layer, weight=weight), windows)

    return reconstruct_layers(graph, graph, photos, fit)
