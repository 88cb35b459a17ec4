"""The side branch that says how like the training leaves a photo is.

It is a Mahalanobis distance of pooled features from the middle of the network. Those still describe colour
and texture of every kind, where the last ones, above all after pruning, keep only what tells classes apart.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import scipy.linalg

from edgeleaf_export.execution.runners import Runner, pooled
from edgeleaf_export.ir import FEATURES, INPUT, Array, Graph, Layer, QuantParams, affine

STRIDES = (8, 16)  # features are read where the maps first become this much smaller than the photo
DIRECTIONS = 128  # a random few keep the distance nearly whole, at a fraction of the weights
SHRINKAGE = 0.01  # added to each standardised variance, so that rounding is not taken for strangeness
STEEPNESS = 4.0
# Standardised features, then whitened ones: ten and sixteen deviations each way.
FEATURE_PARAMETERS, WHITE_PARAMETERS = QuantParams(10 / 128, 0), QuantParams(16 / 128, 0)
WEIGHT_STEPS = 64  # two of these cannot overflow the 16-bit sums of x86 without VNNI
WHITE = "familiarity/white"

Branch = tuple[Layer, ...]


def taps(graph: Graph) -> list[str]:
    """The tensors to read: of those that are the first of their size, the nearest to each stride."""
    whole = graph.height * graph.width
    firsts: dict[int, str] = {}
    for layer in graph.layers[1:]:
        height, width, _ = graph.shapes[layer.name]
        if 1 < height * width < min(firsts, default=whole):
            firsts[height * width] = layer.name
    if not firsts:  # it never shrinks the photo, or pools it at once
        return [next((name for name in graph.output.inputs if name != FEATURES), INPUT)]
    areas = (min(firsts, key=lambda area: abs(np.log(area * stride**2 / whole))) for stride in STRIDES)
    return list(dict.fromkeys(firsts[area] for area in areas))


def features_of(graph: Graph) -> Runner:
    """Gives the pooled taps side by side, running no layer that comes after them."""
    names = taps(graph)
    last = max(map([layer.name for layer in graph.layers].index, names))
    return pooled(replace(graph, layers=graph.layers[: last + 1], familiarity=()), names)


def distance_branch(graph: Graph, features: Array, most_bytes: float = np.inf) -> Branch:
    """Layers that end in the squared distance from `features`, which are those of the training photos."""
    parts = np.split(features, np.cumsum([graph.shapes[name][2] for name in taps(graph)])[:-1], axis=1)
    means = [
        _quantized_mean(mean, graph[mean.inputs[0]], part)
        for mean, part in zip(_means(graph), parts, strict=True)
    ]
    spreads = [_spread(part, mean.quant) for part, mean in zip(parts, means, strict=True)]
    whitening = scipy.linalg.block_diag(*map(_whitening, parts, spreads, strict=True))
    channels = len(whitening)
    affordable = (most_bytes / channels - 8) / (1 if _is_int8(graph) else 4)  # 8 for its scale and shift
    count = int(np.clip(affordable, 1, min(DIRECTIONS, channels)))
    directions = np.linalg.qr(np.random.default_rng(0).normal(size=(channels, count)))[0]
    layers = _whitened(graph, means, features.mean(0), np.concatenate(spreads), (whitening @ directions).T)
    squares = Layer("familiarity/squares", "mul", (WHITE, WHITE))
    return (*layers, squares, _dense("familiarity/distance", squares, np.full((1, count), 1 / count)))


def carried(branch: Branch, origin: Graph, graph: Graph, photos: Array) -> Branch:
    """A float graph's branch, for the same network in any precision. Any varied `photos` will do.

    Equalizing scales and shifts each channel, by amounts that the two graphs' features give away.
    """
    at = [layer.name for layer in branch].index(WHITE)
    spread = 1 / branch[at - 1].weight.ravel()
    centre = -branch[at - 1].bias * spread
    if _is_int8(graph):
        before, after = (features_of(each)(photos).astype(np.float64) for each in (origin, graph))
        moved = before - before.mean(0)
        slope = (moved * after).sum(0) / ((moved**2).sum(0) + 1e-12)
        silent = slope <= 0  # these say nothing of themselves, so they are held at their centre
        centre, spread = (
            after.mean(0) + slope * (centre - before.mean(0)),
            np.where(silent, np.inf, slope * spread),
        )
    means = _means(graph)  # in float: the fit made no allowance for their rounding
    return (*_whitened(graph, means, centre, spread, branch[at].weight[:, 0, 0]), *branch[at + 1 :])


def finished(branch: Branch, limit: float, logits: Layer, classes: int, seen: Collection[int]) -> Branch:
    """The distance as a familiarity from 0 to 1, which is 0.5 at `limit`. `seen` classes had photos."""
    *layers, distance = branch
    if len(seen) < classes:  # nothing is known of the other classes' leaves, so only these are judged
        softmax = Layer("familiarity/softmax", "softmax", (logits.name,))
        # By how much they are likelier than the others, or 0 if they are not.
        signs = np.where(np.isin(np.arange(classes), list(seen)), 1, -1)
        share = replace(_dense("familiarity/seen", softmax, signs[None]), activation="relu")
        judged = Layer("familiarity/judged", "mul", (distance.name, share.name))
        layers += [distance, softmax, share, judged]
        distance = _dense("familiarity/scaled", judged, np.ones((1, 1)))
    weight = (distance.weight * (-STEEPNESS / limit)).astype(np.float32)
    margin = replace(distance, weight=weight, bias=np.full(1, STEEPNESS, np.float32))
    return (*layers, margin, Layer("familiarity/sigmoid", "sigmoid", (margin.name,)))


def _is_int8(graph: Graph) -> bool:
    return any(layer.int8 for layer in graph.layers)


def _means(graph: Graph) -> list[Layer]:
    return [Layer(f"familiarity/mean/{name}", "mean", (name,)) for name in taps(graph)]


def _whitened(graph: Graph, means: list[Layer], centre: Array, spread: Array, matrix: Array) -> Branch:
    layers = list(means)
    if len(means) > 1:
        layers.append(Layer("familiarity/pooled", "concat", tuple(mean.name for mean in means)))
    standard = affine("familiarity/standard", layers[-1].name, 1 / spread, -centre / spread)
    white = _dense(WHITE, standard, matrix)
    if _is_int8(graph):
        return (*layers, replace(standard, quant=FEATURE_PARAMETERS), _in_int8(white))
    return (*layers, standard, white)


def _quantized_mean(mean: Layer, source: Layer, values: Array) -> Layer:
    if not (source.int8 and source.quant):
        return mean
    # Means vary far less than pixels do, so they get a finer scale, with room for strangers.
    low, high = 1.5 * min(float(values.min()), 0), 1.5 * max(float(values.max()), 0)
    scale = float(np.float32(np.clip((high - low) / 255, source.quant.scale / 16, None)))
    return replace(mean, int8=True, quant=QuantParams(scale, round(-128 - low / scale)))


def _spread(values: Array, quant: QuantParams | None) -> Array:
    """Each channel's deviation, with a floor for those that the training photos hardly move."""
    deviation = values.std(0)
    return np.asarray(deviation + 0.05 * deviation.mean() + (2 * quant.scale if quant else 1e-3))


def _whitening(values: Array, spread: Array) -> Array:
    standard = (values - values.mean(0)) / spread
    variances, axes = np.linalg.eigh(standard.T @ standard / len(standard))
    return np.asarray(axes / np.sqrt(variances + SHRINKAGE))


def _dense(name: str, source: Layer, matrix: Array) -> Layer:
    weight = matrix.astype(np.float32)[:, None, None, :]
    return Layer(name, "conv", (source.name,), weight, np.zeros(len(weight), np.float32))


def _in_int8(layer: Layer) -> Layer:
    steps = np.abs(layer.weight).max((1, 2, 3), keepdims=True) / WEIGHT_STEPS
    weight = np.rint(layer.weight / steps) * steps
    return replace(layer, weight=weight, weight_scale=steps.ravel(), int8=True, quant=WHITE_PARAMETERS)
