"""Smaller inputs and dropped trailing blocks, each scored by refitting only the classifier."""

from dataclasses import dataclass, replace

import numpy as np

from edgeleaf_export.graph import Array, Graph, Layer
from edgeleaf_export.pruning.refit import ridge
from edgeleaf_export.running import pooled
from edgeleaf_export.views import View, input_of, over

SIDES = (256, 224, 192, 160, 128, 96, 64)  # multiples of 32, which five halvings leave whole
MAX_CUTS = 8
FOLDS = 5
PENALTY = 0.15  # per feature


@dataclass(frozen=True)
class Trunk:
    graph: Graph
    loss: float  # the share of the variance of the reference's logits that it misses on unseen photos

    def __str__(self) -> str:
        return f"{self.graph.height} px, {len(self.graph.layers)} layers (loss {self.loss:.3f})"


def smaller_inputs(graph: Graph) -> list[Graph]:
    longest = max(graph.height, graph.width)
    resized = (
        replace(graph, height=graph.height * side // longest, width=graph.width * side // longest)
        for side in SIDES
        if side < longest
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


def ending_at(graph: Graph, cut: str, weight: Array, bias: Array) -> Graph:
    mean = Layer(f"{cut}/mean", "mean", (cut,))
    head = Layer(graph.output.name, "conv", (mean.name,), weight[:, None, None], bias.astype(np.float32))
    body = graph.with_layers(graph.layers[: graph.layers.index(graph[cut]) + 1])
    return body.with_layers([*body.layers, mean, head])


def fit_trunks(graph: Graph, names: list[str], views: list[View], wanted: Array) -> list[Trunk]:
    """The graph ended at each named tensor, with a classifier fitted to the reference's logits `wanted`."""
    wanted = wanted - wanted.mean(1, keepdims=True)
    fold = np.arange(len(wanted)) % FOLDS
    trunks = []
    joined = over(views, input_of(graph), pooled(graph, names))
    ends = np.cumsum([graph.shapes[name][2] for name in names])
    for name, features in zip(names, np.split(joined, ends[:-1], axis=1), strict=True):
        penalty, missed = PENALTY * features.shape[1], 0.0
        for held in (fold == each for each in range(FOLDS)):
            weight, bias = ridge(features[~held], wanted[~held], penalty)
            missed += float(((features[held] @ weight.T + bias - wanted[held]) ** 2).sum())
        loss = missed / float(((wanted - wanted.mean(0)) ** 2).sum())
        trunks.append(Trunk(ending_at(graph, name, *ridge(features, wanted, penalty)), loss))
    return trunks
