"""An ONNX classifier as a Graph."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import onnx

from edgeleaf_export.frontends.network import LUMA, Network, NotCompilable
from edgeleaf_export.frontends.onnx.nodes import read_nodes
from edgeleaf_export.frontends.onnx.protos import inputs_of, opset_of, sizes_of
from edgeleaf_export.frontends.onnx.reader import Reader, Tensor, Unsupported
from edgeleaf_export.ir import FEATURES, INPUT, Graph, Layer
from edgeleaf_export.passes.fold import FOLDS, fold
from edgeleaf_export.passes.gated_activations import GATES
from edgeleaf_export.passes.rewrite import rewrite
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import MAX_SIDE, Resize

ODD_SIZE = (61, 67)  # no model resizes to this


def import_onnx(proto: onnx.ModelProto, size: tuple[int, int] | None = None) -> Network:
    """`size` is the height and width, for a model that leaves them open. Batch norms are folded."""
    photo, *others = inputs_of(proto)
    sizes = sizes_of(photo)
    if len(sizes) != 4 or not {sizes[1], sizes[3]} & {1, 3}:
        shown = ", ".join(str(each or "?") for each in sizes)
        raise InputError(f"The model's input is [{shown}], not a batch of grey or RGB photos.")
    axes = "NHWC" if sizes[3] in (1, 3) else "NCHW"
    batch, *fixed, channels = (sizes[axes.index(axis)] for axis in "NHWC")
    if size and any(own not in (0, given) for own, given in zip(fixed, size, strict=True)):
        raise InputError(f"The model takes {fixed[0]}x{fixed[1]} photos only. Leave out --size.")
    height, width = fixed if all(fixed) else size or _own_size(proto)
    if max(height, width) > MAX_SIDE:
        raise InputError(f"The model takes {height}x{width} photos; the limit is {MAX_SIDE} pixels a side.")

    reader = Reader(opset_of(proto), batch or 1, (height, width, 3))
    reader.node = onnx.NodeProto(name="grey")
    reader.values[photo.name] = reader.tensor(reader.mix(INPUT, LUMA) if channels == 1 else INPUT, axes)
    for other in others:  # only edgeleaf's own models take handcrafted features
        reader.node = onnx.NodeProto(name=FEATURES)
        reader.values[other.name] = reader.tensor(
            reader.add("features", INPUT, shape=(1, 1, sizes_of(other)[1])), "WC"
        )
    opening = Network(Graph(Resize(height, width), ()), channels == 1, axes == "NCHW")
    try:
        last, ending = _read(reader, proto.graph)
    except NotCompilable as error:
        error.opening = replace(opening, graph=fold(opening.graph.with_layers(reader.layers.values())))
        raise
    single = reader.shapes[last][2] == 1
    graph = opening.graph.with_layers(_up_to_logits(reader, last, single))
    return replace(opening, graph=rewrite(graph, [*FOLDS, *GATES]), ending=ending, single=single)


def _own_size(proto: onnx.ModelProto) -> tuple[int, int]:
    """The size to which a model that takes any resizes its photos."""
    with suppress(InputError):
        try:
            graph = import_onnx(proto, ODD_SIZE).graph
        except NotCompilable as error:
            graph = error.opening.graph
        for layer in graph.layers[1:4]:
            if layer.op == "resize" and graph.shapes[layer.name][2] <= 3:
                return graph.shapes[layer.name][:2]
    raise InputError("The model does not say what size of photo it takes. Add --size, such as --size 224.")


def _read(reader: Reader, graph: onnx.GraphProto) -> tuple[str, str]:
    """The layer that gives the first output's logits, and what the model does to them."""
    logarithm = read_nodes(reader, graph)
    result = reader.values[graph.output[0].name]
    if not isinstance(result, Tensor) or result.index.size != max(result.index.shape, default=1):
        raise InputError("The model's output is not one score for each class, so it is not a classifier.")
    last = reader.layers[result.layer]
    ending: str = last.op if last.op in ("softmax", "sigmoid") else ""
    try:
        layer = reader.layer(Tensor(last.inputs[0] if ending else last.name, result.index.ravel()), "C")
    except Unsupported as error:
        raise InputError("The model's output is a feature map, so it is not a classifier.") from error
    return layer, "log_softmax" if logarithm else ending


def _up_to_logits(reader: Reader, last: str, single: bool) -> list[Layer]:
    """The layers, ending in a dense layer with no activation, as the later steps expect."""
    head, classes = reader.layers[last], reader.shapes[last][2]
    if not head.mixes or head.activation:
        # An affine layer may yet fold into a dense layer before it, and then this one is not needed.
        graph = Graph(Resize(*reader.shapes[INPUT][:2]), ()).with_layers(_ending_in(head, reader))
        folded = fold(graph)
        reader.layers, head = {layer.name: layer for layer in folded.layers}, folded.output
        if not head.mixes or head.activation:
            reader.node = onnx.NodeProto(name="logits")
            head = reader.layers[reader.mix(head.name, np.eye(classes))]
    if single:
        halves = np.array([-0.5, 0.5], np.float32)
        head = replace(head, weight=head.weight * halves[:, None, None, None], bias=head.bias * halves)
    return _ending_in(head, reader)


def _ending_in(head: Layer, reader: Reader) -> list[Layer]:
    return [*(layer for layer in reader.layers.values() if layer.name != head.name), head]
