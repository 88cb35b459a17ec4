"""Fit an altered graph to its original one layer at a time, so that each makes up for those before it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.linalg
from keras import ops

from edgeleaf_export.execution.interpreter import Tensor, Walk, padded
from edgeleaf_export.ir import Array, Graph, Layer

ROWS = 4096  # windows sampled per layer
MAX_VALUES = 30_000_000  # in one tensor over all the photos, which bounds memory

# Given the altered layer, the windows that it sees as [rows, taps, channels], and the original layer's
# outputs there before its activation, return the fitted layer.
Fit = Callable[[Layer, Array, Array], Layer]


def affordable(graph: Graph, photos: Array) -> Array:
    largest = max(int(np.prod(shape)) for shape in graph.shapes.values())
    return photos[: max(MAX_VALUES // largest, 8)]


def reconstruct_layers(altered: Graph, original: Graph, photos: Array, fit: Fit) -> Graph:
    """`altered` has some or all of the original's layers, by the same names."""
    photos = affordable(original, photos)
    ours, theirs, random = Walk(altered, photos), Walk(original, photos), np.random.default_rng(0)
    fitted = {}
    for source in original.layers[1:]:
        if source.name in altered:
            layer = altered[source.name]
            if source.weighted:
                shape = (len(photos), *original.shapes[source.name][:2])
                count = int(np.prod(shape))
                places = np.unravel_index(
                    np.sort(random.choice(count, min(ROWS, count), replace=False)), shape
                )
                targets = respond(source, _windows(source, theirs.inputs(source)[0], places))
                layer = fitted[layer.name] = fit(
                    layer, _windows(layer, ours.inputs(layer)[0], places), targets
                )
            ours.step(layer)
        theirs.step(source)
    return altered.replacing(fitted)


def respond(layer: Layer, windows: Array) -> Array:
    """The layer's outputs for these windows, before its activation."""
    weight = layer.weight.reshape(layer.groups, -1, layer.weight[0].size)
    outputs = by_group(layer, windows) @ weight.swapaxes(1, 2)
    return np.asarray(outputs.swapaxes(0, 1).reshape(len(windows), -1) + layer.bias)


def by_group(layer: Layer, windows: Array) -> Array:
    """What each group of the layer reads: [groups, rows, the weights of one output channel]."""
    rows, taps, _ = windows.shape
    return windows.reshape(rows, taps, layer.groups, -1).transpose(2, 0, 1, 3).reshape(layer.groups, rows, -1)


def with_mean_of(targets: Array, layer: Layer, windows: Array, within: Any = (-np.inf, np.inf)) -> Layer:
    """Bias correction: the layer, shifted so that its mean output on these windows is that of `targets`.

    Only outputs `within` two bounds count: past them an error changes nothing, and may be large.
    """
    given = respond(layer, windows)
    counts = (targets + given > 2 * within[0]) & (targets + given < 2 * within[1])
    shift = ((targets - given) * counts).sum(0, np.float64) / np.maximum(counts.sum(0), min(16, len(targets)))
    return replace(layer, bias=(layer.bias + shift).astype(np.float32))


def refitted(targets: Array, layer: Layer, windows: Array, ridge: float = 1.0) -> Layer:
    """The convolution, with its error from `targets` on these windows fitted by ridge regression.

    Fitting the error pulls towards the old weights where the photos say little. `ridge` scales the penalty.
    """
    errors = np.split(targets - respond(layer, windows), layer.groups, axis=1)
    fits = [_ridge(*pair, ridge) for pair in zip(by_group(layer, windows), errors, strict=True)]
    change, shift = map(np.concatenate, zip(*fits, strict=True))
    return replace(layer, weight=layer.weight + change.reshape(layer.weight.shape), bias=layer.bias + shift)


def _ridge(rows: Array, error: Array, ridge: float) -> tuple[Array, Array]:
    mean = rows.mean(0)
    centred = rows - mean
    gram = centred.T @ centred
    variance = gram.diagonal() / len(rows)
    penalty = ridge * (0.1 * rows.shape[1] + 0.002 * len(rows))  # in rows' worth of an input's own variance
    gram[np.diag_indices_from(gram)] += penalty * (variance + 0.05 * variance.mean()) + 1e-6
    factor = scipy.linalg.cho_factor(gram, check_finite=False)
    change = scipy.linalg.cho_solve(factor, centred.T @ error, check_finite=False).T.astype(np.float32)
    return change, error.mean(0) - change @ mean


def _windows(layer: Layer, values: Tensor, places: tuple[Array, ...]) -> Array:
    values = padded(layer, values)
    _, height, width, channels = values.shape
    photo, row, column = places
    corners = (photo * height + row * layer.stride[0]) * width + column * layer.stride[1]
    taps = (np.arange(layer.kernel[0])[:, None] * width + np.arange(layer.kernel[1])).ravel()
    pixels = ops.reshape(values, (-1, channels))
    return np.asarray(ops.convert_to_numpy(ops.take(pixels, corners[:, None] + taps, axis=0)))
