"""The importer, every exact pass and each writer, against ONNX Runtime on the source model."""

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from onnx import helper
from random_graphs import QUICK
from random_onnx import BEYOND_TFLITE, BLOCKS, CHANNELS, ENDINGS, HEADS, HEIGHT, WIDTH, Net, network, networks
from scipy.special import expit, log_softmax

from edgeleaf_export.distillation.recovery import Trainable
from edgeleaf_export.execution.interpreter import activations
from edgeleaf_export.execution.runners import logits, on_engine, pooled
from edgeleaf_export.frontends.onnx.model import import_onnx
from edgeleaf_export.ir.channels import trace
from edgeleaf_export.passes.int8_kernels import suit_int8_kernels
from edgeleaf_export.passes.raw_input import read_raw_input
from edgeleaf_export.passes.scaling import with_scaling
from edgeleaf_export.passes.simplify import simplify, simplify_for_int8
from edgeleaf_export.passes.turn_around import turn_around
from edgeleaf_export.pruning.importance import importance
from edgeleaf_export.pruning.refit import cut_and_refit
from edgeleaf_export.pruning.truncation import cuts, fit_classifier, make_size_agnostic, smaller_inputs
from edgeleaf_export.pruning.widths import choose_channels
from edgeleaf_export.quantization.equalization import equalize
from edgeleaf_export.quantization.quantize import quantize
from edgeleaf_export.targets.costs import Work
from edgeleaf_export.targets.litert import beyond_tflite, write_tflite
from edgeleaf_export.targets.writers import WRITERS
from edgeleaf_export.validation.statistics import softmax
from edgeleaf_runtime import InputError
from edgeleaf_runtime.engines import import_openvino, litert_interpreter, onnxruntime_session
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.photo import prepare
from tiny import Builder, pixels

PHOTOS = np.ascontiguousarray(pixels(12)[:, :HEIGHT, :WIDTH])


def source_outputs(proto, photos=PHOTOS):
    session = onnxruntime_session(proto.SerializeToString(), 1)
    return session.run(None, {"input": photos.transpose(0, 3, 1, 2).astype(np.float32)})[0]


def as_source(network, scores):
    """What the source gives for these logits."""
    endings = {"softmax": softmax, "log_softmax": lambda each: log_softmax(each, axis=1), "sigmoid": expit}
    return endings.get(network.ending, np.asarray)(
        scores[:, 1:] - scores[:, :1] if network.single else scores
    )


def check(proto):
    imported, expected = import_onnx(proto), source_outputs(proto)
    graph = imported.graph
    for_int8 = suit_int8_kernels(simplify_for_int8(graph))
    equalized = equalize(for_int8, PHOTOS)
    for exact in graph, simplify(graph), for_int8, equalized:
        np.testing.assert_allclose(as_source(imported, logits(exact, PHOTOS)), expected, atol=1e-4)
    probabilities = softmax(logits(graph, PHOTOS))
    *_, (_, in_keras) = activations(graph, PHOTOS, len(PHOTOS))
    np.testing.assert_allclose(softmax(in_keras[:, 0]), probabilities, atol=1e-4)
    for written, tolerance in (graph, 1e-4), (quantize(equalized, PHOTOS), 0.04):
        for engine, write in WRITERS.items():
            if engine != "litert" or not beyond_tflite(graph):
                answers = np.exp(on_engine(engine, write(written, False))(PHOTOS))
                np.testing.assert_allclose(answers, probabilities, atol=tolerance, err_msg=engine)


@pytest.mark.parametrize("block", BLOCKS | BEYOND_TFLITE)
def test_each_op(block):
    proto = network([block])
    check(proto)
    assert bool(beyond_tflite(import_onnx(proto).graph)) == (block in BEYOND_TFLITE)


@pytest.mark.parametrize(("head", "ending"), list(zip(HEADS, ENDINGS, strict=True)))
def test_each_head(head, ending):
    check(network(["Relu"], head, ending))


@settings(QUICK, max_examples=25)
@given(networks())
def test_random_networks(proto):
    check(proto)


def mean_of_means(net, x):
    return net("ReduceMean", net("ReduceMean", x, [3], keepdims=0), [2], keepdims=0)


def largest_of_a_row_of_pixels(net, x):
    return net("ReduceMax", net("Reshape", x, [0, CHANNELS, -1]), [-1], keepdims=0)


def pooled_flat(net, x):
    return net("Flatten", net("GlobalAveragePool", x))


def channel_attention(net, x):
    row = net("Conv", net("Unsqueeze", pooled_flat(net, x), [1]), net.noise(1, 1, 3), pads=[1, 1])
    gate = net("Sigmoid", net("Reshape", row, [0, -1, 1, 1]))
    return pooled_flat(net, net("Mul", x, net("Expand", gate, net("Shape", x))))


def tanh_gelu(net, x):
    return pooled_flat(net, net("Gelu", x, approximate="tanh"))


def pool_that_rounds_up(net, x):
    window = {"kernel_shape": [3, 3], "strides": [2, 2], "ceil_mode": 1, "count_include_pad": 1}
    return pooled_flat(net, net("AveragePool", x, **window))


def squeezed_if_it_can_be(net, x):
    def branch(op, *inputs):
        result = helper.make_tensor_value_info(f"by_{op}", 1, None)
        return helper.make_graph([helper.make_node(op, inputs, [result.name])], op, [], [result])

    x, last = net("GlobalAveragePool", x), net.constant([3])
    single = net("Equal", net("Gather", net("Shape", x), last), [1])
    branches = {"then_branch": branch("Squeeze", x, last), "else_branch": branch("Neg", x)}
    return net("Flatten", net("If", single, **branches))


@pytest.mark.parametrize(
    "head",
    [
        mean_of_means,
        largest_of_a_row_of_pixels,
        channel_attention,
        tanh_gelu,
        pool_that_rounds_up,
        squeezed_if_it_can_be,
    ],
)
def test_what_pytorch_makes_of_hand_written_heads(head):
    net = Net(0)
    x = net.conv(net("Sub", net("Div", "input", 60.0), 2.0), 3, kernel=(3, 3), pads=[1] * 4)
    proto = net.model(net("Gemm", head(net, x), net.noise(3, CHANNELS), net.noise(3), transB=1))
    check(proto)
    smaller, photos = shrunk(import_onnx(proto).graph)
    assert np.isfinite(logits(smaller, photos)).all()


def test_a_model_left_in_training_mode_is_called_so():
    net = Net(0)
    proto = net.model(pooled_flat(net, net("Mul", "input", net("RandomUniformLike", "input"))))
    with pytest.raises(InputError, match=r"is random.*model\.eval\(\)"):
        import_onnx(proto)


def test_work_on_an_upsampled_map_moves_to_the_small_one():
    graph = simplify(import_onnx(network(["two scales"])).graph)
    (upsample,) = [layer for layer in graph.layers if layer.op == "upsample"]
    assert [user.kernel for user in graph.users[upsample.name]] == [(3, 3)]


def test_a_spelt_out_hard_swish_gets_the_float_kernel():
    assert "hardswish" in [layer.op for layer in import_onnx(network(["spelt hard-swish"])).graph.layers]


@pytest.mark.parametrize("block", ["swish", "excite", "average of the pixels", "Elu", "spatial attention"])
def test_int8_gates_and_float_islands_stay_in_one_partition(block):
    ready = suit_int8_kernels(simplify_for_int8(import_onnx(network([block])).graph))
    interpreter = litert_interpreter(write_tflite(quantize(equalize(ready, PHOTOS), PHOTOS)), 1)
    assert [op["op_name"] for op in interpreter._get_ops_details()].count("DELEGATE") == 1


@pytest.mark.parametrize("bgr", [False, True])
def test_scaling_goes_into_the_first_convolution(bgr):
    net = Net(0)
    proto = net.model(
        net("Flatten", net("GlobalAveragePool", net("Relu", net.conv("input", 3, kernel=(3, 3)))))
    )
    scale, shift = np.array([0.02, 0.017, 0.018]), np.array([-2.1, -2.0, -1.9])
    graph = with_scaling(import_onnx(proto).graph, scale, shift, bgr)
    expected = source_outputs(proto, (PHOTOS[..., ::-1] if bgr else PHOTOS) * scale + shift)
    raw = read_raw_input(simplify(graph))
    assert raw.layers[1].kernel == (3, 3)
    for each in graph, raw:
        np.testing.assert_allclose(logits(each, PHOTOS), expected, atol=1e-4)


def test_an_op_with_no_layer_is_named():
    net = Net(0)
    proto = net.model(net("Flatten", net("GlobalAveragePool", net("Cos", "input"))))
    with pytest.raises(InputError, match=r"Layer Cos0_0 uses Cos, .*any format"):
        import_onnx(proto)
    proto.graph.node[0].name, proto.graph.node[1].name = "Cos__12", "model/wave/pool"  # as tf2onnx has them
    with pytest.raises(InputError, match="Layer wave uses Cos"):
        import_onnx(proto)


def test_an_open_size_is_asked_for_unless_the_model_resizes():
    def opened(net, x):
        proto = net.model(net("Flatten", net("GlobalAveragePool", net.conv(x, 3))))
        proto.graph.input[0].CopyFrom(helper.make_tensor_value_info("input", 1, ["n", 3, "h", "w"]))
        return proto

    with pytest.raises(InputError, match="--size"):
        import_onnx(opened(Net(0), "input"))
    assert import_onnx(opened(Net(0), "input"), (10, 12)).graph.shapes["photo"] == (10, 12, 3)
    resized = opened(net := Net(0), net("Resize", "input", "", "", [16, 14], axes=[2, 3], mode="linear"))
    assert import_onnx(resized).graph.shapes["photo"] == (16, 14, 3)


def shrunk(graph):
    """Made as small as it can be by the search's own steps, and ready to be trained."""
    graph = turn_around(read_raw_input(make_size_agnostic(simplify_for_int8(graph))))
    photos = np.stack([prepare(photo, graph.input) for photo in PHOTOS])
    cut = cuts(graph)[-1]
    graph = fit_classifier(graph, cut, pooled(graph, [cut])(photos), np.eye(12, 3)).graph
    channels, work = trace(graph), Work.multiply_adds
    keep = choose_channels(graph, channels, importance(graph, channels, photos[:4]), work, work, 0)
    return cut_and_refit(graph, channels, keep, photos), photos


@pytest.mark.parametrize("head", HEADS)
def test_every_op_can_be_pruned_and_trained(head):
    share = list(BLOCKS)[list(HEADS).index(head) :: len(HEADS)]
    graph = import_onnx(network(share, head)).graph
    smaller, photos = shrunk(graph)
    assert smaller.multiply_adds < graph.multiply_adds
    untrained = Trainable(smaller, photos)(photos)
    np.testing.assert_allclose(untrained, logits(smaller, photos), atol=1e-3)


def test_a_network_that_flattens_ends_at_its_last_map_and_then_takes_smaller_photos():
    net = Builder(side=128)
    last = net.conv(net.maxpool(net.conv("norm", 8, 3, 2, "relu")), 16, 3, 2, "relu")
    dense = net.add(
        "conv", last, weight=np.ones((8, 16, 16, 16), np.float32), bias=np.zeros(8), kernel=(16, 16)
    )
    graph = net.finish(dense)
    assert not smaller_inputs(graph)
    assert cuts(graph)[-1] == last
    assert [each.height for each in smaller_inputs(make_size_agnostic(graph))] == [96, 64]


def test_a_resize_at_the_input_is_left_to_the_runtime_when_pruning():
    net = Net(0)
    small = net("Resize", "input", "", "", [16, 14], axes=[2, 3], mode="linear")
    proto = net.model(net("Flatten", net("GlobalAveragePool", net("Relu", net.conv(small, 3)))))
    graph = import_onnx(proto).graph
    free = make_size_agnostic(graph)
    assert free.input == Resize(16, 14, "linear")
    resized = np.stack([prepare(photo, free.input) for photo in PHOTOS])
    np.testing.assert_allclose(logits(free, resized), logits(graph, PHOTOS), atol=1)  # one grey level


def test_a_gate_that_all_but_shuts_a_channel_costs_int8_nothing():
    net = Builder()
    value = net.conv("norm", 8, 3, 1, "relu")
    openness = np.geomspace(0.01, 6, 8, dtype=np.float32)
    shut = {"weight": np.zeros((8, 1, 1, 8), np.float32), "bias": openness, "activation": "relu6"}
    product = net.add("mul", value, net.add("conv", net.add("mean", value), **shut))
    graph = equalize(net.finish(product), pixels(8))
    reach = next(values for layer, values in activations(graph, pixels(8)) if layer.name == product).max(
        (0, 1)
    )
    assert np.median(reach) > 0.9 * reach.max()


def test_a_resnext_block_runs_as_grouped_kernels_and_loses_whole_groups():
    net = Net(0)
    x = net("Relu", net.conv(net("Div", "input", 100.0), 3))
    wide = net("Relu", net.conv(net("Relu", net.conv(x, outputs=64)), 64, 64, (3, 3), group=8, pads=[1] * 4))
    x = net("Relu", net("Add", x, net.conv(wide, 64)))
    proto = net.model(net("Gemm", net("Flatten", net("GlobalAveragePool", x)), net.noise(CHANNELS, 3)))
    check(proto)
    graph = import_onnx(proto).graph
    assert [layer.weight.shape for layer in graph.layers if layer.op == "grouped"] == [(64, 3, 3, 8)]

    channels = trace(graph)
    scores, limit = importance(graph, channels, PHOTOS), 0.6 * graph.multiply_adds
    keep = choose_channels(graph, channels, scores, Work.multiply_adds, Work.multiply_adds, limit)
    pruned = cut_and_refit(graph, channels, keep, PHOTOS)
    (groups,) = [layer.groups for layer in pruned.layers if layer.op == "grouped"]
    assert 1 < groups < 8
    assert (logits(pruned, PHOTOS) - logits(graph, PHOTOS)).std() < 0.1 * logits(graph, PHOTOS).std()

    int8 = quantize(equalize(pruned, PHOTOS), PHOTOS)
    interpreter = litert_interpreter(write_tflite(int8), 1)
    kernels = [(tuple(each["shape"]), each["dtype"]) for each in interpreter.get_tensor_details()]
    assert ((8 * groups, 3, 3, 8), np.int8) in kernels
    nodes = onnx.load_from_string(WRITERS["onnxruntime"](int8, False)[0]).graph.node
    assert groups in [each.i for node in nodes for each in node.attribute if each.name == "group"]
    model = import_openvino().Core().read_model(*WRITERS["openvino"](int8, False))
    assert "GroupConvolution" in [op.get_type_name() for op in model.get_ops()]
