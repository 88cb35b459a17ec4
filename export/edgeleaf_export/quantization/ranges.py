"""Choose each tensor's quantization parameters."""

from collections import Counter

import numpy as np

from edgeleaf_export.execution.interpreter import activations
from edgeleaf_export.ir import INPUT, Array, Graph, QuantParams
from edgeleaf_export.ir.channels import components
from edgeleaf_export.passes.gated_activations import saturation_range

SIGMOID_PARAMETERS = QuantParams(1 / 256, -128)  # the only one that its kernel writes
SAMPLES = 65_536  # values kept of a tensor per batch
BINS = 2048
# Clipping errors are all in one direction and fall on the strongest responses, so they count for more
# than rounding errors of the same size.
CLIP_WEIGHT = 16.0


def choose_parameters(graph: Graph, photos: Array, headroom: float) -> dict[str, QuantParams]:
    index = {layer.name: number for number, layer in enumerate(graph.layers)}
    # These keep their inputs' scale and zero point.
    sharing = {layer for layer in graph.layers if layer.facts.quantization in ("copy", "blend")}
    links = [
        (np.array([index[layer.name]]), np.array([index[name]]))
        for layer in graph.layers
        if layer in sharing
        for name in layer.inputs
    ]
    family = dict(zip(index, components(len(index), links).tolist(), strict=True))
    samples: dict[int, list[Array]] = {}
    for layer, values in activations(graph, photos):
        if layer not in sharing:
            pixels = values.reshape(-1, values.shape[2])
            some = pixels[:: pixels.size // SAMPLES | 1]  # an odd step does not follow the image's columns
            kept = np.concatenate([some, [pixels.min(0), pixels.max(0)]])
            kept = np.clip(kept, *saturation_range(graph, layer))
            samples.setdefault(family[layer.name], []).extend(
                [kept[:-2].ravel(), np.array([kept.min(), kept.max()])]
            )
    parameters = {
        number: best_parameters(headroom * np.concatenate(parts)) for number, parts in samples.items()
    }
    makers = Counter(family[layer.name] for layer in graph.layers if layer not in sharing)
    for layer in graph.layers:
        if layer.facts.quantization == "fixed" and makers[family[layer.name]] == 1:
            parameters[family[layer.name]] = SIGMOID_PARAMETERS
    parameters[family[INPUT]] = QuantParams(1.0, graph[INPUT].offset - 128)  # the photo's own bytes
    return {name: parameters[number] for name, number in family.items()}


def best_parameters(values: Array) -> QuantParams:
    """The parameters with the least squared error, from rounding inside its range and clipping outside."""
    low, high = min(float(values.min()), 0.0), max(float(values.max()), 0.0)
    if high - low < 1e-12:
        return QuantParams(1.0, 0)
    counts, edges = np.histogram(values[values != 0], BINS, (low, high))  # zero is always exact
    centres, shares = (edges[:-1] + edges[1:]) / 2, np.linspace(1, 0.05, 39)
    lows, highs = low * shares, high * shares
    below = np.minimum(centres - lows[:, None], 0) ** 2 @ counts
    above = np.maximum(centres - highs[:, None], 0) ** 2 @ counts
    steps = (highs[None] - lows[:, None]) / 255
    error = CLIP_WEIGHT * (below[:, None] + above[None]) + counts.sum() * steps**2 / 12
    row, column = np.unravel_index(error.argmin(), error.shape)
    scale = float(np.float32(steps[row, column]))
    return QuantParams(scale, round(-128 - float(lows[row]) / scale))
