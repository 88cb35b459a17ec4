"""Which layers lose the most to int8."""

from collections import defaultdict

from keras import ops

from edgeleaf_export.execution.gradients import gradients_at
from edgeleaf_export.execution.interpreter import apply, fake_quantize
from edgeleaf_export.ir import Array, Graph


def most_sensitive_first(graph: Graph, quantized: Graph, photos: Array) -> list[str]:
    """The int8 layers, by the error that each one alone adds to the logits."""
    harm: dict[str, float] = defaultdict(float)
    layers = [layer for layer in graph.layers[1:] if quantized[layer.name].int8]
    for found in gradients_at(graph, photos, layers, at_input=False):
        layer = quantized[found.layer.name]
        inputs = [
            fake_quantize(each, quantized[name].quant)
            for name, each in zip(layer.inputs, found.inputs, strict=True)
        ]
        error = fake_quantize(apply(layer, inputs), layer.quant) - found.output
        harm[layer.name] += float(ops.sum(ops.sum(error * found.gradient, axis=(1, 2, 3)) ** 2))
    return sorted(harm, key=lambda name: -harm[name])
