"""Models that do not compile are left as ONNX, and answer as their sources do."""

import keras
import make_onnx
import numpy as np
import onnx
import pytest
from keras import layers
from keras.src.applications import convnext
from model_cases import LUMA
from onnx import helper
from scipy.special import expit, softmax

from edgeleaf.models.own.opening import open_own
from edgeleaf_export.frontends import PreprocessingOverrides, load_network
from edgeleaf_runtime import EdgeleafError, InputError
from edgeleaf_runtime.engines import ENGINES, onnxruntime_session
from tiny import SIDE, pixels

PHOTOS = pixels(4)


def opened(proto, folder, notes=None, **options):
    onnx.save(proto, folder / "model.onnx")
    overrides = PreprocessingOverrides.parse(**{"scale": "0-1", **options})
    return open_own(folder / "model.onnx", None, None, overrides, [] if notes is None else notes)[0]


def source_logits(net, scores, values):
    session = onnxruntime_session(net.model(scores).SerializeToString(), 1)
    batch = net.shape[0] if isinstance(net.shape[0], int) else 1
    batches = (each[None].repeat(batch, 0).astype(np.float32) for each in values)
    return np.stack([session.run(None, {"input": each})[0][0] for each in batches])


def attending(shape=(1, 3, SIDE, SIDE), classes=3, opset=17, front=lambda net, x: x, batch=0):
    net = make_onnx.Net(opset, shape)
    features = make_onnx.attention(net, front(net, "input"), 1 if 1 in shape[1:] else 3, batch)
    return net, net("Gemm", features, net.random.normal(0, 0.5, (16, classes)), np.zeros(classes))


ENDINGS = {
    "logits": lambda net, x: x,
    "softmax": lambda net, x: net("Identity", net("Softmax", x)),
    "log-softmax": lambda net, x: net("LogSoftmax", x),
    "log of a softmax": lambda net, x: net("Log", net("Softmax", x)),
    "sigmoid": lambda net, x: net("Sigmoid", x),
    "spelt softmax": lambda net, x: net("Div", power := net("Exp", x), net("ReduceSum", power, [1])),
    "average of softmaxes": lambda net, x: net("Mean", net("Softmax", x), net("Softmax", x)),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_each_ending_gives_the_source_s_probabilities(tmp_path, ending):
    net, scores = attending()
    expected = softmax(source_logits(net, scores, PHOTOS.transpose(0, 3, 1, 2) / 255), axis=1)
    teacher = opened(net.model(ENDINGS[ending](net, scores)), tmp_path)
    for engine in "onnxruntime", "openvino":
        run = ENGINES[engine].load([teacher.model], 1)
        np.testing.assert_allclose([run(each[None]) for each in PHOTOS], expected, atol=1e-4)
    model = onnx.load_from_string(teacher.model)
    onnx.checker.check_model(model)
    if ending in ("logits", "softmax", "log-softmax"):  # one is the attention's
        assert sum("Softmax" in node.op_type for node in model.graph.node) == 2


@pytest.mark.parametrize("ending", ["logits", "sigmoid"])
def test_one_output_is_the_second_class_s(tmp_path, ending):
    net, score = attending(classes=1)
    second = expit(source_logits(net, score, PHOTOS.transpose(0, 3, 1, 2) / 255))
    teacher = opened(net.model(ENDINGS[ending](net, score)), tmp_path)
    np.testing.assert_allclose(np.exp(teacher.logits(PHOTOS)), np.hstack([1 - second, second]), atol=1e-4)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(("batch", "side", "built_in"), [("n", "any", 0), (4, SIDE, 0), (4, SIDE, 4)])
def test_each_layout_takes_one_rgb_photo(tmp_path, channels, first, batch, side, built_in):
    shape = (batch, channels, side, side) if first else (batch, side, side, channels)
    front = (lambda net, x: x) if first else (lambda net, x: net("Transpose", x, perm=[0, 3, 1, 2]))
    net, scores = attending(shape, front=front, batch=built_in)
    values = (PHOTOS[..., ::-1] if channels == 3 else PHOTOS @ LUMA) / 127.5 - 1
    expected = softmax(source_logits(net, scores, values.transpose(0, 3, 1, 2) if first else values), axis=1)
    options = {"scale": "-1..1", "channels": "bgr" if channels == 3 else "rgb", "size": SIDE}
    teacher = opened(net.model(scores), tmp_path, notes := [], **options)
    np.testing.assert_allclose(np.exp(teacher.logits(PHOTOS)), expected, atol=1e-4)
    assert any("4 copies" in note for note in notes) == bool(built_in)


def test_its_own_scaling_is_seen_and_not_repeated(tmp_path):
    net, scores = attending(front=lambda net, x: net("Div", x, 255.0))
    with pytest.raises(InputError, match="would scale them twice"):
        opened(net.model(scores), tmp_path)
    opened(net.model(scores), tmp_path, notes := [], scale=None)
    assert "--scale 0-255 --channels rgb (found in the graph" in notes[-1]


def test_an_exporter_s_traces_stay_out_of_the_package_and_its_names_do_not_clash(tmp_path):
    net, scores = attending()
    net.nodes.append(helper.make_node("Identity", [scores], ["photo"]))
    net.nodes.append(helper.make_node("Sigmoid", ["photo"], ["probabilities"]))
    proto = net.model("probabilities")
    for each in proto, proto.graph, proto.graph.node[0], proto.graph.initializer[0], proto.graph.input[0]:
        each.doc_string = "/home/private/train.py"
        each.metadata_props.add(key="stack_trace", value="/home/private/train.py")
    teacher = opened(proto, tmp_path)
    assert b"private" not in teacher.model and teacher.logits(PHOTOS).shape == (4, 3)


def branch(op):
    result = helper.make_tensor_value_info("inner", onnx.TensorProto.FLOAT, None)
    return helper.make_graph([helper.make_node(op, ["input"], ["inner"], "/deep/op")], op, [], [result])


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (lambda net, x: net("RandomNormalLike", x), "is random"),
        (lambda net, x: net("Dropout", x, 0.5, True), "training mode"),
        (lambda net, x: net("Loop", x), "uses Loop"),
        (lambda net, x: net("Scan", x), "uses Scan"),
        (lambda net, x: net("Gelu", x, domain="com.microsoft"), "outside the ONNX standard"),
        (lambda net, x: net("Unheard", x), "Nor can ONNX Runtime run"),
        (lambda net, x: net("Add", x, np.ones(7)), "Nor can ONNX Runtime run"),
        (
            lambda net, x: net(
                "Add", x, net("If", True, then_branch=branch("RandomUniformLike"), else_branch=branch("Abs"))
            ),
            "Layer deep is random",
        ),
    ],
)
def test_what_cannot_be_trusted_or_run_is_still_refused(tmp_path, last, message):
    net, scores = attending()
    with pytest.raises(EdgeleafError, match=message):
        opened(net.model(last(net, scores)), tmp_path)


def test_a_size_is_asked_for_and_must_fit(tmp_path):
    net, scores = attending(("n", 3, "height", "width"))
    with pytest.raises(InputError, match="Add --size"):
        opened(net.model(scores), tmp_path)
    with pytest.raises(InputError, match="--size if you gave it"):
        opened(net.model(scores), tmp_path, size=64)


@pytest.mark.parametrize("name", ["model.keras", "saved"])
def test_keras_s_attention_and_convnext_blocks_are_proven_against_keras(tmp_path, name):
    keras.utils.set_random_seed(0)
    photo = keras.Input((SIDE, SIDE, 3))
    x = layers.Conv2D(8, 8, 8)(layers.Rescaling(1 / 64, -2)(photo))
    x = layers.Reshape((16, 8))(convnext.ConvNeXtBlock(8, 0.1, 0.5, "block")(x))
    x = layers.GlobalAveragePooling1D()(x + layers.MultiHeadAttention(2, 4)(x, x))
    model = keras.Model(photo, layers.Dense(3, activation="softmax")(x))
    model.export(tmp_path / name, verbose=False) if name == "saved" else model.save(tmp_path / name)
    assert load_network(tmp_path / name).obstacle.startswith("Layer block_layernorm uses")
    teacher, _ = open_own(tmp_path / name, None, None, PreprocessingOverrides(), [])
    np.testing.assert_allclose(np.exp(teacher.logits(PHOTOS)), model(PHOTOS.astype("f4")), atol=1e-4)
