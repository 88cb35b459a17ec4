"""A model that does not compile, left as ONNX with a few ops around it. It can be scored, and can teach."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from edgeleaf_export.execution.teacher import OnnxTeacher, Teacher
from edgeleaf_export.frontends.network import LUMA, Network, NotCompilable
from edgeleaf_export.frontends.onnx.nodes import NO_ARITHMETIC, vet
from edgeleaf_export.frontends.onnx.protos import every, inputs_of, nodes_behind, opset_of
from edgeleaf_export.frontends.preprocessing.scales import Preprocessing
from edgeleaf_export.frontends.signature import check_scores
from edgeleaf_export.ir import INPUT
from edgeleaf_export.targets.onnx import IR_VERSION, OUTPUT, PLANES
from edgeleaf_runtime.engines import onnxruntime_session

Step = tuple[str, Sequence[Any], dict[str, Any]]  # an op, its constants and its attributes
ENDINGS = {"Softmax": "softmax", "LogSoftmax": "log_softmax", "Sigmoid": "sigmoid"}
# For a rough cost: ViT-B/16 uses each weight once for each patch of so many pixels.
PATCH = 16 * 16


@dataclass(frozen=True, kw_only=True)
class WrappedNetwork(Network):
    body: onnx.ModelProto  # the source, up to its logits
    before: list[Step]
    after: list[Step]
    outputs: int
    batch: int

    @property
    def classes(self) -> int:
        return max(self.outputs, 2)

    @property
    def multiply_adds(self) -> int:
        weights = sum(int(np.prod(each.dims)) for each in every(TensorProto, self.body))
        return weights * self.graph.height * self.graph.width // PATCH

    @property
    def notes(self) -> list[str]:
        slow = (
            f"The model takes {self.batch} photos at once, so it is run and timed on {self.batch} copies of "
            "each. For a fair speed-up, export it with a batch size of 1."
        )
        return [slow] if self.batch > 1 else []

    def _float_model(self) -> onnx.ModelProto:
        shape = [1, *self.graph.shapes[INPUT]]
        return _between(self.before, self.body, self.after, TensorProto.FLOAT, shape)

    def teacher(self, preprocessing: Preprocessing, labels: tuple[str, ...]) -> Teacher:
        scale, shift = preprocessing.arithmetic()
        before: list[Step] = [("Cast", [], {"to": TensorProto.FLOAT})]
        if preprocessing.channels == "bgr":
            before.append(("Gather", [[2, 1, 0]], {"axis": 3}))
        before += [("Mul", [scale], {}), ("Add", [shift], {}), *self.before]
        after, shape = [*self.after, ("Softmax", [], {"axis": 1})], [1, *self.graph.shapes[INPUT]]
        model = _between(before, self.body, after, TensorProto.UINT8, shape, [1, self.classes])
        return OnnxTeacher(model.SerializeToString(), labels, preprocessing.resize(self.graph.input))


def wrap(proto: onnx.ModelProto, error: NotCompilable, batch: int) -> WrappedNetwork:
    """The source is given `batch` copies of the photo."""
    (body, ending), opening = _body(proto), error.opening
    before: list[Step] = [("MatMul", [LUMA.T.astype(np.float32)], {})] if opening.grey else []
    if opening.channels_first:
        before.append(("Transpose", [], {"perm": PLANES}))
    if batch > 1:
        before.append(("Tile", [[batch, 1, 1, 1]], {}))
    if (dtype := body.graph.input[0].type.tensor_type.elem_type) != TensorProto.FLOAT:
        before += [("Round", [], {}), ("Cast", [], {"to": dtype})]

    shape = [1, *opening.graph.shapes[INPUT]]
    session = onnxruntime_session(_between(before, body, [], TensorProto.FLOAT, shape).SerializeToString(), 1)
    (scores,) = session.run(None, {INPUT: np.random.default_rng(0).random(shape, np.float32)})
    check_scores(scores.shape)
    scores = scores.reshape(batch, -1)[0]
    after: list[Step] = [("Reshape", [[batch, len(scores)]], {}), ("Gather", [[0]], {"axis": 0})]
    if len(scores) == 1:
        after.append(("Mul", [np.array([-0.5, 0.5], np.float32)], {}))
    elif not ending and scores.min() >= 0 and abs(scores.sum() - 1) < 1e-4:  # an average of softmaxes, say
        ending, after = "softmax", [*after, ("Max", [np.finfo(np.float32).tiny], {}), ("Log", [], {})]
    facts = opening.graph, opening.grey, opening.channels_first, ending, len(scores) == 1, str(error)
    return WrappedNetwork(*facts, body=body, before=before, after=after, outputs=len(scores), batch=batch)


def _body(proto: onnx.ModelProto) -> tuple[onnx.ModelProto, str]:
    """The source up to its logits, and the softmax or sigmoid that it ended in."""
    last, ending = proto.graph.output[0].name, ""
    nodes, value = nodes_behind(proto.graph, [last]), last
    for at, node in enumerate(nodes):
        for each in every(onnx.NodeProto, node):
            vet(each, nodes[:at])
        if value in node.output and node.op_type in (*NO_ARITHMETIC, *ENDINGS) and not ending:
            value = node.input[0]
            if node.op_type in ENDINGS:
                last, ending = value, ENDINGS[node.op_type]
    graph = helper.make_graph(
        nodes_behind(proto.graph, [last])[::-1],
        "edgeleaf",
        inputs_of(proto),
        [onnx.ValueInfoProto(name=last)],
        proto.graph.initializer,
    )
    # Exporters leave stack traces here, with their user's paths. The prefix frees our names for us.
    for each in every((onnx.GraphProto, onnx.NodeProto, onnx.ValueInfoProto, TensorProto), graph):
        each.ClearField("doc_string")
        each.ClearField("metadata_props")
        each.name = each.name and f"model/{each.name}"
    for node in every(onnx.NodeProto, graph):
        if node.op_type == "Dropout":  # without its training mode, which the proof then finds missing
            del node.input[2:]
        for names in node.input, node.output:
            names[:] = [name and f"model/{name}" for name in names]
    opsets, version = [helper.make_opsetid("", opset_of(proto))], max(proto.ir_version, IR_VERSION)
    return helper.make_model(graph, opset_imports=opsets, ir_version=version), ending


def _between(
    before: list[Step],
    body: onnx.ModelProto,
    after: list[Step],
    dtype: int,
    takes: list[int],
    gives: list[int] | None = None,
) -> onnx.ModelProto:
    model = deepcopy(body)
    graph, nodes = model.graph, list[onnx.NodeProto]()

    def chain(value: str, steps: list[Step], result: str) -> None:
        for op, constants, attributes in steps:
            name = f"{op}_{len(nodes)}"
            weights = [numpy_helper.from_array(np.asarray(each), f"{name}/value") for each in constants]
            graph.initializer.extend(weights)
            nodes.append(
                helper.make_node(op, [value, *(each.name for each in weights)], [name], **attributes)
            )
            value = name
        nodes.append(helper.make_node("Identity", [value], [result]))

    chain(INPUT, before, graph.input[0].name)
    nodes += body.graph.node
    chain(graph.output[0].name, after, OUTPUT)
    graph.ClearField("node")
    graph.node.extend(nodes)
    graph.input[0].CopyFrom(helper.make_tensor_value_info(INPUT, dtype, takes))
    graph.output[0].CopyFrom(helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, gives))
    return model
