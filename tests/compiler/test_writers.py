import subprocess
import sys

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from hypothesis import given
from random_graphs import QUICK, graphs

from edgeleaf_export.execution.interpreter import activations
from edgeleaf_export.execution.runners import on_engine
from edgeleaf_export.ir.storage import graph_from_bytes, graph_to_bytes
from edgeleaf_export.passes.int8_kernels import suit_int8_kernels
from edgeleaf_export.passes.raw_input import read_raw_input
from edgeleaf_export.quantization.equalization import equalize
from edgeleaf_export.quantization.quantize import quantize
from edgeleaf_export.targets.litert import write_tflite
from edgeleaf_export.targets.openvino import write_openvino
from edgeleaf_export.targets.writers import WRITERS
from edgeleaf_export.validation.statistics import softmax
from edgeleaf_runtime.engines import ENGINES, import_openvino, litert_interpreter
from tiny import Builder, dense_net, mobile_net, pixels, resnext

PHOTOS = pixels(12)
HINT = "INFERENCE_PRECISION_HINT"


def int8(graph, keep_float=lambda graph: ()):
    ready = equalize(suit_int8_kernels(read_raw_input(graph)), PHOTOS)
    return quantize(ready, PHOTOS, keep_float=keep_float(ready))


def assert_engines_match(graph, tolerance, half=False):
    """Against Keras's ops, which share no code with any writer."""
    *_, (_, logits) = activations(graph, PHOTOS, len(PHOTOS))
    for engine, write in WRITERS.items():
        answers = np.exp(on_engine(engine, write(graph, half))(PHOTOS))
        np.testing.assert_allclose(answers, softmax(logits[:, 0]), atol=tolerance, err_msg=engine)


def test_every_engine_has_a_writer():
    assert WRITERS.keys() == ENGINES.keys()


@QUICK
@given(graphs())
def test_float_files_match(graph):
    assert_engines_match(graph, 1e-4)


@QUICK
@given(graphs())
def test_int8_files_match(graph):
    assert_engines_match(int8(graph), 0.03)


@QUICK
@given(graphs())
def test_float_islands_match(graph):
    assert_engines_match(int8(graph, lambda ready: [layer.name for layer in ready.layers[2::3]]), 0.03)


def test_float16_halves_the_weights():
    graph = dense_net()
    assert_engines_match(graph, 5e-3, half=True)
    for write in WRITERS.values():
        saved = len(write(graph, False)[-1]) - len(write(graph, True)[-1])
        assert saved > 1.5 * graph.parameters


@pytest.mark.parametrize("network", [dense_net, mobile_net, resnext])
def test_the_whole_model_is_one_xnnpack_partition_and_runs_without_it(network):
    model = write_tflite(int8(network()))
    fast = litert_interpreter(model, 1)
    (partition,) = [op for op in fast._get_ops_details() if op["op_name"] == "DELEGATE"]
    assert fast.get_input_details()[0]["index"] in partition["inputs"]
    assert fast.get_output_details()[0]["index"] in partition["outputs"]
    plain = Interpreter(model_content=model, experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    answers = [each.get_signature_runner()(photo=PHOTOS[:1])["probabilities"] for each in (fast, plain)]
    np.testing.assert_allclose(*answers, atol=0.03)


@pytest.mark.parametrize("network", [dense_net, mobile_net, resnext])
def test_openvino_runs_the_first_convolution_in_int8(network):
    core = import_openvino().Core()
    compiled = core.compile_model(core.read_model(*write_openvino(int8(network()))), "CPU")
    steps = [op.get_rt_info() for op in compiled.get_runtime_model().get_ordered_ops()]
    first = next(step for step in steps if step["layerType"].astype(str) == "Convolution")
    assert first["runtimePrecision"].astype(str) == "u8"


def test_openvino_gets_a_swish_whole():
    net = Builder()
    x = net.conv("norm", 16, 3, 2)
    graph = int8(net.finish(net.conv(net.add("mul", x, net.add("sigmoid", x)), 16, activation="relu")))
    assert_engines_match(graph, 0.03)
    core = import_openvino().Core()
    compiled = core.compile_model(core.read_model(*write_openvino(graph)), "CPU")
    kinds = {op.get_rt_info()["layerType"].astype(str) for op in compiled.get_runtime_model().get_ops()}
    assert not kinds & {"Subgraph", "Eltwise"}


@pytest.mark.parametrize("network", [dense_net, mobile_net])
def test_openvino_with_no_hint_computes_in_float32(network):
    core = import_openvino().Core()
    for graph, half in (network(), False), (network(), True), (int8(network()), False):
        xml, weights = write_openvino(graph, half)
        assert xml.count(b"dynamic:f16,bf16") == xml.count(b"<layer ")  # all that some processors can show
        model = core.read_model(xml, weights)
        plain, exact = (core.compile_model(model, "CPU", each) for each in ({}, {HINT: "f32"}))
        np.testing.assert_allclose(plain(PHOTOS[:1])[0], exact(PHOTOS[:1])[0], atol=1e-6)


@pytest.mark.parametrize("precision", [int8, read_raw_input])
def test_openvino_and_opencv_read_the_tflite_file(precision, tmp_path):
    path = tmp_path / "model.tflite"
    path.write_bytes(write_tflite(precision(dense_net())))
    expected = ENGINES["litert"].load([path.read_bytes()], 1)(PHOTOS[:1])
    compiled = import_openvino().Core().compile_model(path, "CPU", {HINT: "f32"})
    np.testing.assert_allclose(compiled(PHOTOS[:1])[0][0], expected, atol=0.03)
    program = "import cv2, sys; cv2.dnn.readNetFromTFLite(sys.argv[1])"  # apart, since it can crash
    done = subprocess.run([sys.executable, "-c", program, path], capture_output=True, text=True)
    assert done.returncode == 0 or (precision is int8 and "is not implemented" in done.stderr)


def test_a_stored_graph_writes_the_same_file():
    for graph in (mobile_net(), int8(dense_net()), int8(resnext())):
        assert write_tflite(graph_from_bytes(graph_to_bytes(graph))) == write_tflite(graph)
