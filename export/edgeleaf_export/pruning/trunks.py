"""Smaller inputs and dropped trailing blocks, each scored by refitting only the classifier."""

from dataclasses import dataclass, replace

import numpy as np

from edgeleaf_export.graph import Array, Graph, Layer
from edgeleaf_export.running import pooled
from edgeleaf_export.views import View, over

SIDES = (256, 224, 192, 160, 128, 96, 64)  # multiples of 32, which five halvings leave whole
MAX_CUTS = 8
PENALTY = 0.3  # per feature


@dataclass(frozen=True)
class Trunk:
    graph: Graph
    loss: float  # the share of the variance of the reference's logits that it misses on unseen photos


def smaller_inputs(graph: Graph) -> list[Graph]:
    longest = max(graph.height, graph.width)
    sizes = [
        (graph.height * side // longest, graph.width * side // longest) for side in SIDES if side < longest
    ]
    resized = (
        replace(graph, input=replace(graph.input, height=rows, width=columns)) for rows, columns in sizes
    )
    return [each for each in resized if _holds_together(each, graph)]


def _holds_together(resized: Graph, graph: Graph) -> bool:
    shapes = resized.shapes
    joined = (layer for layer in graph.layers if layer.op in ("add", "concat"))
    return (
        min(min(shape) for shape in shapes.values()) > 0
        and shapes[graph.output.name] == graph.shapes[graph.output.name]
        and all(len({shapes[name][:2] for name in layer.inputs}) == 1 for layer in joined)
    )


def cuts(graph: Graph) -> list[str]:
    """Where the network could end: activations at least as wide as any before, and where it ends now."""
    found, widest = [], 0
    for layer in graph.layers:
        height, _, channels = graph.shapes[layer.name]
        if (layer.activation or layer.op == "mul") and height > 1 and channels >= widest:
            found.append(layer.name)
            widest = channels
    some = [found[index] for index in np.linspace(0, len(found) - 1, MAX_CUTS).astype(int)] if found else []
    last = graph[graph.output.inputs[0]]
    return list(dict.fromkeys([*some, last.inputs[0] if last.op == "mean" else last.name]))


def _ending_at(graph: Graph, cut: str, weight: Array, bias: Array) -> Graph:
    mean = Layer(f"{cut}/mean", "mean", (cut,))
    head = Layer(graph.output.name, "conv", (mean.name,), weight[:, None, None], bias.astype(np.float32))
    body = graph.with_layers(graph.layers[: graph.layers.index(graph[cut]) + 1])
    return body.with_layers([*body.layers, mean, head])


def fit_trunks(graph: Graph, names: list[str], views: list[View], wanted: Array) -> list[Trunk]:
    """The graph ended at each named tensor, with a classifier fitted to the reference's logits `wanted`."""
    joined = over(views, graph.input, pooled(graph, names))
    ends = np.cumsum([graph.shapes[name][2] for name in names])
    parts = np.split(joined, ends[:-1], axis=1)
    return [
        fit_classifier(graph, name, features, wanted) for name, features in zip(names, parts, strict=True)
    ]


def fit_classifier(graph: Graph, cut: str, features: Array, wanted: Array) -> Trunk:
    """Ridge regression in its dual form, which gives each photo's error when left out at no extra cost."""
    wanted = wanted - wanted.mean(1, keepdims=True)
    mean, variance, target = features.mean(0), features.var(0), wanted - wanted.mean(0)
    unit = np.sqrt(variance + 0.05 * variance.mean() + 1e-12)
    scaled = ((features - mean) / unit).astype(np.float64)
    # The large constant is a feature that stands for the bias, which is not penalised.
    inverse = np.linalg.inv(scaled @ scaled.T + 1e4 + PENALTY * len(unit) * np.eye(len(scaled)))
    dual = inverse @ target
    missed = dual / inverse.diagonal()[:, None]
    weight = (dual.T @ scaled / unit).astype(np.float32)
    return Trunk(
        _ending_at(graph, cut, weight, wanted.mean(0) - weight @ mean),
        float((missed**2).sum() / ((target**2).sum() + 1e-12)),
    )
