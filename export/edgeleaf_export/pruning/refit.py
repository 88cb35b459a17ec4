"""Cut channels, then refit every convolution by least squares to what the uncut graph computed."""

from edgeleaf_export.execution.reconstruction import reconstruct_layers, refitted
from edgeleaf_export.ir import Array, Graph, Layer
from edgeleaf_export.ir.channels import Channels, keep_channels
from edgeleaf_export.passes.fold import fold


def cut_and_refit(graph: Graph, channels: Channels, keep: Array, photos: Array) -> Graph:
    smaller = keep_channels(graph, channels, keep)
    assert smaller is not None

    def fit(layer: Layer, windows: Array, targets: Array) -> Layer:
        if not layer.combines:
            return layer
        return refitted(targets[:, keep[channels.ids[layer.name]]], layer, windows)

    return fold(reconstruct_layers(smaller, graph, photos, fit))
