"""Cut channels, then refit every convolution by least squares to what the uncut graph computed."""

from dataclasses import replace

import numpy as np
import scipy.linalg

from edgeleaf_export.channels import Channels, keep_channels, tidy
from edgeleaf_export.graph import Array, Graph, Layer
from edgeleaf_export.lockstep import fit_in_lockstep, respond


def _ridge(rows: Array, wanted: Array, penalty: float) -> tuple[Array, Array]:
    """The weight [outputs, inputs] and bias. `penalty` is in rows' worth of each input's own variance."""
    mean = rows.mean(0)
    centred = rows - mean
    gram = centred.T @ centred
    variance = gram.diagonal() / len(rows)
    gram[np.diag_indices_from(gram)] += penalty * (variance + 0.05 * variance.mean()) + 1e-6
    factor = scipy.linalg.cho_factor(gram, check_finite=False)
    weight = scipy.linalg.cho_solve(factor, centred.T @ wanted, check_finite=False).T.astype(np.float32)
    return weight, wanted.mean(0) - weight @ mean


def cut_and_refit(graph: Graph, channels: Channels, keep: Array, photos: Array) -> Graph:
    smaller = keep_channels(graph, channels, keep)
    assert smaller is not None

    def fit(layer: Layer, windows: Array, wanted: Array) -> Layer:
        if layer.op != "conv":
            return layer
        # Fitting the error pulls towards the old weights where the photos say little.
        error = wanted[:, keep[channels.ids[layer.name]]] - respond(layer, windows)
        rows = windows.reshape(len(windows), -1)
        weight, bias = _ridge(rows, error, 0.1 * rows.shape[1] + 0.002 * len(rows))
        return replace(
            layer, weight=layer.weight + weight.reshape(layer.weight.shape), bias=layer.bias + bias
        )

    return tidy(fit_in_lockstep(smaller, graph, photos, fit))
