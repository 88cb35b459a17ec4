"""Cut channels, then refit every convolution by least squares to what the uncut graph computed."""

from edgeleaf_export.channels import Channels, keep_channels
from edgeleaf_export.graph import Array, Graph, Layer
from edgeleaf_export.lockstep import fit_in_lockstep, refitted
from edgeleaf_export.passes.fold import fold


def cut_and_refit(graph: Graph, channels: Channels, keep: Array, photos: Array) -> Graph:
    smaller = keep_channels(graph, channels, keep)
    assert smaller is not None

    def fit(layer: Layer, windows: Array, wanted: Array) -> Layer:
        if not layer.combines:
            return layer
        return refitted(wanted[:, keep[channels.ids[layer.name]]], layer, windows)

    return fold(fit_in_lockstep(smaller, graph, photos, fit))
