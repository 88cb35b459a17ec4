"""Each row of the op table, held against every back end and against what the op really computes."""

from dataclasses import fields, replace

import numpy as np
import pytest

from edgeleaf_export.execution import interpreter as forward
from edgeleaf_export.execution.runners import on_engine
from edgeleaf_export.ir import BOUNDS, FEATURES, INPUT, Graph, Layer
from edgeleaf_export.ir.ops import OPS, Op
from edgeleaf_export.targets import litert as tflite
from edgeleaf_export.targets import onnx
from edgeleaf_export.targets.writers import WRITERS
from edgeleaf_export.validation.statistics import softmax
from edgeleaf_runtime.engines import import_openvino
from edgeleaf_runtime.manifest import Resize
from tiny import Builder, pixels

EXAMPLES = {
    "input": lambda net, x: INPUT,
    "features": lambda net, x: net.layers.append(Layer(FEATURES, "features", (INPUT,), shape=(1, 1, 44))),
    "conv": lambda net, x: net.conv(x, 6, 3, 2),
    "grouped": lambda net, x: net.grouped(x, 12, 2, 3, 2),
    "depthwise": lambda net, x: net.depthwise(x, 3, 2),
    "add": lambda net, x: net.add("add", x, net.conv(x, 8)),
    "mul": lambda net, x: net.add("mul", x, net.conv(x, 8)),
    "concat": lambda net, x: net.add("concat", x, net.conv(x, 8)),
    "maxpool": lambda net, x: net.maxpool(x),
    "avgpool": lambda net, x: net.add("avgpool", x, kernel=(3, 3), pads=(1, 1, 1, 1)),
    "pad": lambda net, x: net.add("pad", x, pads=(0, 1, 2, 0)),
    "upsample": lambda net, x: net.add("upsample", x, factor=(2, 3)),
    "resize": lambda net, x: net.add("resize", x, shape=(11, 20, 8)),
    "reshape": lambda net, x: net.add("reshape", x, shape=(8, 16, 16)),
}


def example(op):
    """A small network, and its layer of this op."""
    net = Builder()
    name = EXAMPLES.get(op, lambda net, x: net.add(op, x))(net, net.conv("norm", 8, 3, 2)) or FEATURES
    graph = net.finish(net.depthwise(name) if name == INPUT else name)
    return graph, graph[name]


def run(layer, inputs):
    return np.asarray(forward.apply(layer, [each.astype(np.float32) for each in inputs]))


def test_a_row_has_no_defaults_and_every_back_end_has_every_op():
    assert not Op._field_defaults
    assert forward.KERNELS.keys() == onnx.KERNELS.keys() == tflite.KERNELS.keys() == OPS.keys()
    assert {name for row in OPS.values() for name in row.attributes} <= {each.name for each in fields(Layer)}


@pytest.mark.parametrize("op", OPS)
def test_every_engine_computes_what_the_interpreter_does(op):
    graph, photos = example(op)[0], pixels(2)
    *_, (_, logits) = forward.activations(graph, photos)
    for engine in WRITERS.keys() - ({"litert"} if tflite.beyond_tflite(graph) else set()):
        answers = np.exp(on_engine(engine, WRITERS[engine](graph, False))(photos))
        np.testing.assert_allclose(answers, softmax(logits[:, 0]), atol=2e-4, err_msg=engine)


@pytest.mark.parametrize("op", OPS)
def test_plain_openvino_keeps_every_op_in_float32(op):
    core = import_openvino().Core()
    compiled = core.compile_model(core.read_model(*WRITERS["openvino"](example(op)[0], False)), "CPU")
    types = {
        each.get_element_type().get_type_name()
        for step in compiled.get_runtime_model().get_ops()
        for each in step.outputs()
    }
    assert not types & {"bf16", "f16"}


@pytest.mark.parametrize("op", [op for op in OPS if op not in ("input", "features")])
def test_a_rows_facts_are_true(op):
    (graph, layer), row, random = example(op), OPS[op], np.random.default_rng(0)
    inputs = [random.normal(0.5, 2, (1, *graph.shapes[name])) for name in layer.inputs]
    output = run(layer, inputs)
    assert output.shape[1:] == graph.shapes[layer.name]

    ranges = [np.stack([each.min((0, 1, 2)), each.max((0, 1, 2))]) for each in inputs]
    low, high = np.clip(row.bounds(layer, ranges), *BOUNDS[layer.activation])
    assert ((low - 1e-4 <= output) & (output <= high + 1e-4)).all()
    if row.sign != "any":
        assert run(layer, inputs if row.sign == "positive" else [abs(each) for each in inputs]).min() >= 0
    if row.commutes in ("affine", "scale"):
        shift, count = 3 * (row.commutes == "affine"), 1 if row.channels == "product" else len(inputs)
        moved = [2 * each + shift for each in inputs[:count]] + inputs[count:]
        np.testing.assert_allclose(run(layer, moved), 2 * output + shift, atol=1e-4)
    if row.quantization == "copy":
        assert np.isin(output, np.float32([0, *np.concatenate(inputs, axis=None)])).all()

    inputs[0][0, 0, 0, 0] += 50
    changed = abs(run(layer, inputs) - output)[0] > 1e-6
    if row.channels not in ("mix", "opaque"):
        assert not changed[..., layer.group_size or 1 :].any()
    if row.pixels == "same":
        assert changed.any(2).sum() == 1


@pytest.mark.parametrize(
    "use", [lambda graph: graph.shapes, *(lambda g, w=w: w(g, False) for w in WRITERS.values())]
)
def test_an_unknown_op_is_never_taken_for_another(use):
    graph, layer = example("tanh")
    with pytest.raises(KeyError, match="cosine"):
        use(graph.replacing({layer.name: replace(layer, op="cosine")}))


def test_a_layer_with_the_wrong_number_of_inputs_is_refused():
    with pytest.raises(ValueError, match="add takes 2 inputs"):
        _ = Graph(Resize(8, 8), (Layer(INPUT, "input"), Layer("sum", "add", (INPUT,)))).shapes
