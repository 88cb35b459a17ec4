"""Exact rewrites into the ops that the engines run fastest in int8."""

from dataclasses import replace

import numpy as np

from edgeleaf_export.ir import NO_PADS, Graph, Layer, affine
from edgeleaf_export.passes.gated_activations import copy_for_sigmoid
from edgeleaf_export.passes.rewrite import rewrite


def pool_as_depthwise(graph: Graph, layer: Layer) -> list[Layer] | None:
    """XNNPACK has no int8 average pooling, and ONNX Runtime's is slow."""
    if layer.op != "avgpool" or layer.pads != NO_PADS:
        return None
    channels, share = graph.shapes[layer.name][2], 1 / (layer.kernel[0] * layer.kernel[1])
    weight = np.full((channels, *layer.kernel, 1), share, np.float32)
    return [replace(layer, op="depthwise", weight=weight, bias=np.zeros(channels, np.float32))]


def copy_before_concat(graph: Graph, layer: Layer) -> list[Layer] | None:
    """Copy a ReLU's output before it is concatenated with signed values.

    With one zero point for all, the ReLU would be an op of its own, and ONNX Runtime would run it in float.
    """
    if layer.facts.channels != "concat" or graph.never_negative(layer.name):
        return None
    copies = {}
    for name in filter(graph.never_negative, layer.inputs):
        ones = np.ones(graph.shapes[name][2])
        copies[name] = affine(f"{layer.name}/{name}", name, ones, 0 * ones)
    inputs = tuple(copies[name].name if name in copies else name for name in layer.inputs)
    return [*copies.values(), replace(layer, inputs=inputs)] if copies else None


def suit_int8_kernels(graph: Graph) -> Graph:
    return rewrite(graph, [pool_as_depthwise, copy_before_concat, copy_for_sigmoid])
