"""Grad-CAM++ (Chattopadhay et al., 2018) at the last feature maps of a graph."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgeleaf_export.execution.runners import pooled
from edgeleaf_export.framework import start_keras
from edgeleaf_export.ir import FEATURES, INPUT, Array, Graph, Layer
from edgeleaf_export.targets.onnx import probe_onnx
from edgeleaf_runtime.engines import onnxruntime_session
from edgeleaf_runtime.manifest import Resize

NUDGE = 0.05  # of a typical feature: well above float32's rounding, and too small to meet many ReLUs' corners


def grad_cam(graph: Graph, pixels: Array, label: int) -> list[Array]:
    """For prepared pixels, one coarse map for each feature map that the classifier reads."""
    maps, head = _divide(graph)
    values = _tensors(graph, [*maps, *(layer.name for layer in head if layer.name == FEATURES)], pixels)
    # Softmax ignores what all logits share, so the class is set against their mean.
    classes = graph.shapes[graph.output.name][2]
    contrast = (np.arange(classes) == label) - 1 / classes
    if [layer.op for layer in head if values.keys() & layer.inputs] == ["mean"]:
        gradients = [_through_mean(graph, head, values[maps[0]], contrast)]
    else:
        gradients = _gradients(head, maps, values, contrast)
    return [_weighted(values[name], gradient) for name, gradient in zip(maps, gradients, strict=True)]


def _divide(graph: Graph) -> tuple[list[str], list[Layer]]:
    """The last tensors whose pixels lie as the photo's do, and the layers from those to the logits."""
    spatial = {INPUT}
    for layer in graph.layers:
        if (
            layer.facts.pixels != "reorder"
            and spatial.intersection(layer.inputs)
            and min(graph.shapes[layer.name][:2]) > 1
        ):
            spatial.add(layer.name)
    needed = {graph.output.name}
    for layer in reversed(graph.layers):
        if layer.name in needed and layer.name not in spatial and layer.name != FEATURES:  # no gradient
            needed.update(layer.inputs)
    layers = [layer for layer in graph.layers if layer.name in needed]
    return [each.name for each in layers if each.name in spatial], [
        each for each in layers if each.name not in spatial
    ]


def _tensors(graph: Graph, names: Sequence[str], pixels: Array) -> dict[str, Array]:
    # As vectors, so that `pooled` has no pixels to average.
    sizes = [int(np.prod(graph.shapes[name])) for name in names]
    flat = [
        Layer(f"{name}/flat", "reshape", (name,), shape=(1, 1, size))
        for name, size in zip(names, sizes, strict=True)
    ]
    joined = pooled(Graph(graph.input, (*graph.layers, *flat)), [each.name for each in flat])(pixels[None])[0]
    parts = np.split(joined, np.cumsum(sizes)[:-1])
    return {name: part.reshape(graph.shapes[name]) for name, part in zip(names, parts, strict=True)}


def _through_mean(graph: Graph, head: Sequence[Layer], values: Array, contrast: Array) -> Array:
    """The usual head reads only the map's mean. Nudging that is far quicker than starting TensorFlow."""
    (mean, *rest), centre = head, values.mean((0, 1))
    vector = Layer(FEATURES, "features", (INPUT,), shape=(1, 1, len(centre)))  # the way to feed in floats
    alone = Graph(Resize(1, 1), (graph[INPUT], vector, replace(mean, inputs=(FEATURES,)), *rest))
    session = onnxruntime_session(probe_onnx(alone, [alone.output.name]), threads=1)

    def score(features: Array) -> float:
        feed = {INPUT: np.zeros((1, 1, 1, 3), np.uint8), FEATURES: features[None]}
        return float(session.run(None, feed)[0][0] @ contrast)

    step = NUDGE * float(np.abs(centre).mean()) or NUDGE
    rises = [score(centre + each) - score(centre - each) for each in step * np.eye(len(centre), dtype="f")]
    return np.broadcast_to(np.array(rises) / (2 * step * values[..., 0].size), values.shape)


def _gradients(
    head: Sequence[Layer], maps: Sequence[str], known: dict[str, Array], contrast: Array
) -> list[Array]:
    start_keras()
    import tensorflow as tf

    from edgeleaf_export.execution.interpreter import apply

    values = {name: tf.constant(value[None]) for name, value in known.items()}
    with tf.GradientTape() as tape:
        tape.watch([values[name] for name in maps])
        for layer in head:
            if layer.name not in values:
                values[layer.name] = apply(layer, [values[name] for name in layer.inputs])
        score = tf.reduce_sum(values[head[-1].name] * contrast.astype(np.float32))
    return [each.numpy()[0] for each in tape.gradient(score, [values[name] for name in maps])]


def _weighted(values: Array, gradient: Array) -> Array:
    """The paper's alpha, g^2 / (2 g^2 + sum(A) g^3), is 1 / (2 + sum(A) g) wherever g is positive."""
    rising = np.maximum(gradient, 0)
    totals = np.maximum(values.sum((0, 1)), 0)  # a signed map could bring the divisor to zero
    weights = (rising / (2 + totals * rising)).sum((0, 1))
    heat: Array = np.maximum(values @ weights, 0)
    return heat
