"""Smaller inputs and dropped trailing blocks, each scored by refitting only the classifier."""

from dataclasses import dataclass, replace

import numpy as np

from edgeleaf_export.data.views import View, over
from edgeleaf_export.execution.runners import roughly_pooled
from edgeleaf_export.ir import NO_PADS, Array, Graph, Layer, affine, same_pads
from edgeleaf_export.passes.fold import fold

SIDES = (256, 224, 192, 160, 128, 96, 64)  # multiples of 32, which five halvings leave whole
MAX_CUTS = 8
PENALTY = 0.3  # per feature


@dataclass(frozen=True)
class Truncated:
    """A backbone, cut at one of its tensors, with a new classifier."""

    graph: Graph
    loss: float  # the share of the variance of the teacher's logits that it misses on unseen photos


def make_size_agnostic(graph: Graph) -> Graph:
    """The graph less the parts that tie it to one input size. Its classifier must then be refitted."""
    for layer in graph.layers[1:4]:
        if layer.op == "resize" and graph.shapes[layer.name][2] <= 3:  # the runtime can do that
            rows, columns, channels = graph.shapes[layer.name]
            same = affine(layer.name, layer.inputs[0], np.ones(channels), np.zeros(channels))
            size = replace(graph.input, height=rows, width=columns, filter="linear")
            graph = fold(replace(graph.replacing({layer.name: same}), input=size))
    if graph.output.name not in _bound(graph):
        return graph
    cut, classes = cuts(graph)[-1], len(graph.output.bias)
    return _ending_at(graph, cut, np.zeros((classes, graph.shapes[cut][2]), np.float32), np.zeros(classes))


def _bound(graph: Graph) -> set[str]:
    """The layers at or after one that needs a map of exactly this size, such as a flatten."""
    bound: set[str] = set()
    for layer in graph.layers[1:]:
        flattens = layer.combines and layer.pads == NO_PADS and layer.kernel != (1, 1)
        if (
            layer.shape
            or bound.intersection(layer.inputs)
            or (flattens and graph.shapes[layer.name][:2] == (1, 1))
        ):
            bound.add(layer.name)
    return bound


def smaller_inputs(graph: Graph) -> list[Graph]:
    def at(side: int) -> Graph:
        rows, columns = graph.height * side // longest, graph.width * side // longest
        # Whatever the source was trained with, a much smaller photo needs a filter that antialiases.
        return replace(graph, input=replace(graph.input, height=rows, width=columns, filter="bilinear"))

    longest = max(graph.height, graph.width)
    return [each for each in map(at, SIDES) if each.height < graph.height and _holds_together(each, graph)]


def _holds_together(resized: Graph, graph: Graph) -> bool:
    shapes = resized.shapes

    def fits(layer: Layer) -> bool:
        sizes = {shapes[name][:2] for name in layer.inputs}
        if layer.op == "avgpool":
            return layer.pads in (NO_PADS, same_pads(shapes[layer.inputs[0]], layer.kernel, layer.stride))
        return len(sizes if layer.facts.channels == "concat" else sizes - {(1, 1)}) <= 1

    return (
        min(min(shape) for shape in shapes.values()) > 0
        and shapes[graph.output.name] == graph.shapes[graph.output.name]
        and all(map(fits, graph.layers))
    )


def cuts(graph: Graph) -> list[str]:
    """Where the network could end: activations at least as wide as any before, and where it ends now."""
    found, widest, bound = [], 0, _bound(graph)
    for layer in graph.layers[1:]:
        height, _, channels = graph.shapes[layer.name]
        active = graph.never_negative(layer.name) or layer.is_function or layer.op == "mul"
        gates = all(user.op == "mul" and user.inputs[0] != layer.name for user in graph.users[layer.name])
        if (
            active
            and not gates
            and layer.op != "pad"
            and layer.name not in bound
            and height > 1
            and channels >= widest
        ):
            found.append(layer.name)
            widest = channels
    some = [found[index] for index in np.linspace(0, len(found) - 1, MAX_CUTS).astype(int)] if found else []
    last = graph[graph.output.inputs[0]]
    if last.name in bound:
        last = next(layer for layer in reversed(graph.layers) if layer.name not in bound)
        return list(dict.fromkeys(some)) or [last.name]
    return list(dict.fromkeys([*some, last.inputs[0] if last.op == "mean" else last.name]))


def last_cut(graph: Graph) -> str:
    """The end of all that the classifier reads, with any flatten and dense layers where it reads a vector."""
    (source,) = graph.output.inputs
    return source if source in _bound(graph) and graph.shapes[source][:2] == (1, 1) else cuts(graph)[-1]


def _ending_at(graph: Graph, cut: str, weight: Array, bias: Array) -> Graph:
    means = [Layer(f"{cut}/mean", "mean", (cut,))] if graph.shapes[cut][:2] != (1, 1) else []
    source = means[0].name if means else cut
    head = Layer(graph.output.name, "conv", (source,), weight[:, None, None], bias.astype(np.float32))
    body = graph.with_layers(graph.layers[: graph.layers.index(graph[cut]) + 1])
    return body.with_layers([*body.layers, *means, head])


def fit_truncations(graph: Graph, names: list[str], views: list[View], targets: Array) -> list[Truncated]:
    """The graph ended at each named tensor, with a classifier fitted to the teacher's logits `targets`."""
    joined = over(views, graph.input, roughly_pooled(graph, names))
    ends = np.cumsum([graph.shapes[name][2] for name in names])
    parts = np.split(joined, ends[:-1], axis=1)
    return [
        fit_classifier(graph, name, features, targets) for name, features in zip(names, parts, strict=True)
    ]


def fit_classifier(graph: Graph, cut: str, features: Array, targets: Array) -> Truncated:
    """Ridge regression in its dual form, which gives each photo's error when left out at no extra cost."""
    targets = targets - targets.mean(1, keepdims=True)
    mean, variance, target = features.mean(0), features.var(0), targets - targets.mean(0)
    unit = np.sqrt(variance + 0.05 * variance.mean() + 1e-12)
    scaled = ((features - mean) / unit).astype(np.float64)
    # The large constant is a feature that stands for the bias, which is not penalised.
    inverse = np.linalg.inv(scaled @ scaled.T + 1e4 + PENALTY * len(unit) * np.eye(len(scaled)))
    dual = inverse @ target
    missed = dual / inverse.diagonal()[:, None]
    weight = (dual.T @ scaled / unit).astype(np.float32)
    return Truncated(
        _ending_at(graph, cut, weight, targets.mean(0) - weight @ mean),
        float((missed**2).sum() / ((target**2).sum() + 1e-12)),
    )
