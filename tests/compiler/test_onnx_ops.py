"""The importer, every exact pass and each writer, against ONNX Runtime on the source model."""

import numpy as np
import pytest
from hypothesis import given, settings
from onnx import helper
from random_graphs import QUICK
from random_onnx import BEYOND_TFLITE, BLOCKS, ENDINGS, HEADS, HEIGHT, WIDTH, Net, network, networks

from edgeleaf_export.candidates import WRITERS
from edgeleaf_export.forward import activations
from edgeleaf_export.importers.onnx import import_onnx
from edgeleaf_export.passes.equalize import equalize
from edgeleaf_export.passes.int8_kernels import suit_int8_kernels
from edgeleaf_export.passes.raw_input import read_raw_input
from edgeleaf_export.passes.scaling import with_scaling
from edgeleaf_export.passes.simplify import simplify, simplify_for_int8
from edgeleaf_export.quantization.quantize import quantize
from edgeleaf_export.running import logits, on_engine, softmax
from edgeleaf_export.writers.tflite import beyond_tflite, write_tflite
from edgeleaf_runtime import InputError
from edgeleaf_runtime.engines import litert_interpreter, onnxruntime_session
from tiny import pixels

PHOTOS = np.ascontiguousarray(pixels(12)[:, :HEIGHT, :WIDTH])


def source_outputs(proto, photos=PHOTOS):
    session = onnxruntime_session(proto.SerializeToString(), 1)
    return session.run(None, {"input": photos.transpose(0, 3, 1, 2).astype(np.float32)})[0]


def check(proto):
    imported, expected = import_onnx(proto), source_outputs(proto)
    graph = imported.graph
    for_int8 = suit_int8_kernels(simplify_for_int8(graph))
    equalized = equalize(for_int8, PHOTOS)
    for exact in graph, simplify(graph), for_int8, equalized:
        np.testing.assert_allclose(imported.outputs(logits(exact, PHOTOS)), expected, atol=1e-4)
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
