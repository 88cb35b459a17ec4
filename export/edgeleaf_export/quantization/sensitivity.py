"""Which layers lose the most to int8."""

from collections import defaultdict

from keras import ops

from edgeleaf_export.forward import apply, on_grid
from edgeleaf_export.gradients import slopes
from edgeleaf_export.graph import Array, Graph


def most_sensitive_first(graph: Graph, quantized: Graph, photos: Array) -> list[str]:
    """The int8 layers, by the error that each one alone adds to the logits."""
    harm: dict[str, float] = defaultdict(float)
    layers = [layer for layer in graph.layers[1:] if quantized[layer.name].int8]
    for slope in slopes(graph, photos, layers, at_input=False):
        layer = quantized[slope.layer.name]
        inputs = [
            on_grid(each, quantized[name].quant)
            for name, each in zip(layer.inputs, slope.inputs, strict=True)
        ]
        error = on_grid(apply(layer, inputs), layer.quant) - slope.output
        harm[layer.name] += float(ops.sum(ops.sum(error * slope.gradient, axis=(1, 2, 3)) ** 2))
    return sorted(harm, key=lambda name: -harm[name])
