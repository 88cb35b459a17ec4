"""Cut channels, then refit every convolution by least squares to what the uncut graph computed."""

from edgeleaf_export.channels import Channels, keep_channels, tidy
from edgeleaf_export.graph import Array, Graph, Layer
from edgeleaf_export.lockstep import fit_in_lockstep, refitted


def cut_and_refit(graph: Graph, channels: Channels, keep: Array, photos: Array) -> Graph:
    smaller = keep_channels(graph, channels, keep)
    assert smaller is not None

    def fit(layer: Layer, windows: Array, wanted: Array) -> Layer:
        if layer.op != "conv":
            return layer
        return refitted(wanted[:, keep[channels.ids[layer.name]]], layer, windows)

    return tidy(fit_in_lockstep(smaller, graph, photos, fit))
