"""Trade PyTorch's padding for TensorFlow's, in a model that is about to be retrained."""

from dataclasses import replace

from edgeleaf_export.ir import NO_PADS, Graph, Layer, same_pads


def turn_around(graph: Graph) -> Graph:
    """The graph that gives the same answer for the photo turned by 180 degrees, if that needs fewer pads.

    A strided window padded on both sides leaves its last pad unread, so its mirror image is SAME padding,
    which TFLite and Keras do inside the kernel instead of by copying the tensor.
    """
    turned = graph.with_layers([graph.layers[0], *(_turned(graph, layer) for layer in graph.layers[1:])])
    whole = all(min(layer.pads) >= 0 and layer.facts.pixels != "reorder" for layer in turned.layers)
    whole &= all(layer.pads == turned[layer.name].pads for layer in graph.layers if layer.op == "avgpool")
    return turned if whole and _copies(turned) < _copies(graph) else graph


def _turned(graph: Graph, layer: Layer) -> Layer:
    top, left, bottom, right = layer.pads
    height, width, _ = graph.shapes[layer.inputs[0]]
    bottom -= (height + top + bottom - layer.kernel[0]) % layer.stride[0]
    right -= (width + left + right - layer.kernel[1]) % layer.stride[1]
    weight = layer.weight[:, ::-1, ::-1].copy() if layer.weight.size else layer.weight
    return replace(layer, weight=weight, pads=(bottom, right, top, left))


def _copies(graph: Graph) -> int:
    return sum(
        layer.pads not in (NO_PADS, same_pads(graph.shapes[layer.inputs[0]], layer.kernel, layer.stride))
        for layer in graph.layers[1:]
    )
