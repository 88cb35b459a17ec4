"""Apply local rules until none matches."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from edgeleaf_export.ir import Graph, Layer

# Given a layer, a rule returns the layers that take its place (the last keeps its name), the name of an
# earlier tensor that equals it, or None.
Rule = Callable[[Graph, Layer], Sequence[Layer] | str | None]


def rewrite(graph: Graph, rules: Sequence[Rule]) -> Graph:
    while True:
        before = graph
        for rule in rules:
            graph = _sweep(graph, rule)
        if graph is before:
            return graph


def _sweep(graph: Graph, rule: Rule) -> Graph:
    layers: list[Layer] = []
    aliases: dict[str, str] = {}
    changed: set[str] = set()
    for layer in graph.layers:
        # A layer whose source has just changed waits for the next sweep, which sees the new source.
        result = rule(graph, layer) if changed.isdisjoint(layer.inputs) else None
        if isinstance(result, str) and layer is not graph.output:
            aliases[layer.name] = result
            changed.add(layer.name)
        elif result and not isinstance(result, str):
            layers += result
            changed.add(layer.name)
        elif aliases.keys().isdisjoint(layer.inputs):
            layers.append(layer)
        else:
            layers.append(replace(layer, inputs=tuple(aliases.get(name, name) for name in layer.inputs)))
            changed.add(layer.name)
    return graph.with_layers(layers) if changed else graph
