"""What models that others have published hold, beyond one of each family and kind of file."""

import keras
import make_onnx
import numpy as np
import onnx
import pytest
import scipy.special
import tensorflow as tf
import tf_keras
from keras_families import classifier, photos_of, plain
from model_cases import LUMA, SIZE

from edgeleaf.models.own.opening import open_own
from edgeleaf_export.execution.runners import logits
from edgeleaf_export.frontends.files import load_network
from edgeleaf_export.frontends.network import AFTER_SOFTMAX
from edgeleaf_export.frontends.preprocessing.overrides import PreprocessingOverrides
from edgeleaf_export.validation.statistics import softmax
from edgeleaf_runtime import InputError

SHAPE, PHOTOS = (*SIZE, 3), photos_of(3, SIZE, seed=1)
VALUES = PHOTOS.astype(np.float32)


@pytest.fixture(autouse=True)
def _seeded():
    keras.utils.set_random_seed(0)
    tf_keras.utils.set_random_seed(0)


def answers(path, size=None):
    return softmax(logits(load_network(path, size).graph, PHOTOS))


def saved(proto, folder):
    onnx.save(proto, folder / "model.onnx")
    return folder / "model.onnx"


@pytest.mark.parametrize("channels_first", [True, False])
def test_an_onnx_input_may_leave_even_its_channels_open(tmp_path, channels_first):
    net, scores = make_onnx.small(shape=("batch", "a", "b", "c"), gain=0.01)
    proto = net.model(scores)
    expected = softmax(make_onnx.run(proto, VALUES))
    if not channels_first:
        proto.graph.node[0].input[0] = "planes"
        proto.graph.node.insert(
            0, onnx.helper.make_node("Transpose", ["input"], ["planes"], perm=[0, 3, 1, 2])
        )
    np.testing.assert_allclose(answers(saved(proto, tmp_path), SIZE), expected, atol=1e-4)


def test_outputs_that_restate_the_scores_are_dropped(tmp_path):
    net, scores = make_onnx.small(shape=(3, 3, *SIZE), gain=0.01)
    expected = softmax(make_onnx.run(net.model(scores), VALUES))
    proto = net.model(net("ArgMax", scores, axis=1), net("Softmax", scores), scores)
    np.testing.assert_allclose(answers(saved(proto, tmp_path)), expected, atol=1e-4)


@pytest.mark.parametrize("logit", [-14.0, -17.0, -40.0])
def test_a_sure_sigmoid_passes_the_proof(tmp_path, logit):
    net = make_onnx.Net(13)
    score = net("Gemm", make_onnx.plain(net), np.zeros((8, 1)), [logit])
    positive = answers(saved(net.model(net("Sigmoid", score)), tmp_path))[:, 1]
    np.testing.assert_allclose(positive, scipy.special.expit(logit), rtol=1e-3)


def test_an_average_of_softmaxes_gets_a_note(tmp_path):
    net, scores = make_onnx.small(gain=0.01)
    both = net("Add", net("Softmax", scores), net("Softmax", net("Mul", scores, 2.0)))
    for output, noted in (net("Mul", both, 0.5), True), (net("Softmax", scores), False):
        open_own(
            saved(net.model(output), tmp_path),
            None,
            None,
            PreprocessingOverrides.parse(scale="0-1"),
            notes := [],
        )
        assert (AFTER_SOFTMAX in notes) == noted


@pytest.mark.parametrize("name", ["model.h5", "model.keras"])
def test_keras_2_s_lambda_of_its_own_preprocessing_opens_without_its_bytecode(tmp_path, monkeypatch, name):
    front = tf_keras.layers.Lambda(tf_keras.applications.mobilenet_v2.preprocess_input)
    (model := classifier(tf_keras, plain, SHAPE, front)).save(tmp_path / name)
    monkeypatch.delattr("tf_keras.src.utils.generic_utils.func_load")
    np.testing.assert_allclose(answers(tmp_path / name), model(VALUES), atol=1e-4)


def test_a_lambda_s_arguments_are_not_dropped(tmp_path):
    function = keras.applications.imagenet_utils.preprocess_input
    front = keras.layers.Lambda(function, arguments={"mode": "tf"})
    classifier(keras, plain, SHAPE, front).save(tmp_path / "model.keras")
    with pytest.raises(InputError, match="is a Lambda"):
        load_network(tmp_path / "model.keras")


@pytest.mark.parametrize("name", ["model.h5", "folder"])
def test_keras_2_s_centre_crop_opens_though_it_branches(tmp_path, name):
    front = tf_keras.Sequential([tf_keras.layers.CenterCrop(24, 20), tf_keras.layers.Rescaling(1 / 255)])
    (model := classifier(tf_keras, plain, SHAPE, front)).save(tmp_path / name)
    np.testing.assert_allclose(answers(tmp_path / name), model(VALUES), atol=1e-4)


@pytest.mark.parametrize("policy", ["mixed_float16", "mixed_bfloat16"])
def test_a_mixed_precision_saved_model_opens(tmp_path, policy):
    def body(L, x):
        x = L.Conv2D(8, 3, activation="relu", dtype=policy)(L.Rescaling(1 / 64)(x))
        return L.GlobalAveragePooling2D()(x)

    (model := classifier(keras, body, SHAPE)).export(tmp_path, verbose=False)
    np.testing.assert_allclose(answers(tmp_path), model(VALUES), atol=0.02)


def test_a_keras_3_model_from_tf_saved_model_save_opens_with_its_weights(tmp_path):
    def body(L, x):
        x = L.BatchNormalization()(L.Conv2D(8, 3, activation="relu")(L.Rescaling(1 / 64)(x)))
        return L.Dropout(0.5)(L.GlobalAveragePooling2D()(x))

    model = classifier(keras, body, SHAPE)
    model.compile("adam", "sparse_categorical_crossentropy")
    model.train_on_batch(VALUES, np.arange(3))
    tf.saved_model.save(model, tmp_path)
    np.testing.assert_allclose(answers(tmp_path), model(VALUES), atol=1e-4)


@pytest.mark.parametrize(
    ("version", "name", "shape"),
    [(keras, "model.keras", SIZE), (tf_keras, "model.h5", SIZE), (keras, "folder", (None, None))],
)
def test_a_grey_input_needs_no_channel_axis(tmp_path, version, name, shape):
    L = version.layers
    front = L.Reshape((*SIZE, 1)) if all(shape) else L.Lambda(lambda planes: planes[..., None])
    body = [L.Rescaling(1 / 64), L.Conv2D(8, 3, activation="relu"), L.GlobalAveragePooling2D()]
    model = version.Sequential([version.Input(shape), front, *body, L.Dense(3, activation="softmax")])
    (model.save if all(shape) else model.export)(tmp_path / name)
    np.testing.assert_allclose(answers(tmp_path / name, SIZE), model((VALUES @ LUMA)[..., 0]), atol=1e-4)


def test_an_onnx_model_may_flatten_a_grey_input_with_no_channel_axis(tmp_path):
    net = make_onnx.Net(13)
    weight = np.random.default_rng(0).normal(0, 1e-4, (np.prod(SIZE), 3))
    proto = net.model(net("MatMul", net("Flatten", "input"), weight))
    del proto.graph.input[0].type.tensor_type.shape.dim[1]
    expected = softmax((VALUES @ LUMA).reshape(3, -1) @ weight)
    np.testing.assert_allclose(answers(saved(proto, tmp_path)), expected, atol=1e-4)


def test_teachable_machine_s_file_is_known_under_any_name(tmp_path):
    L = tf_keras.layers
    features = tf_keras.Sequential([L.Conv2D(4, 3, input_shape=SHAPE), L.GlobalAveragePooling2D()])
    top = [L.Dense(8, "relu", input_shape=(4,)), L.Dense(3, "softmax")]
    for layers, fit in ([features, tf_keras.Sequential(top)], "crop"), ([features, *top], "squash"):
        tf_keras.Sequential(layers).save(tmp_path / "leaves.h5")
        graph, _ = open_own(
            tmp_path / "leaves.h5", None, None, PreprocessingOverrides.parse(scale="-1..1"), []
        )
        assert graph.input.fit == fit


def test_a_saved_model_that_still_augments_is_called_so(tmp_path):
    def flipped(x):
        return tf.reduce_mean(tf.image.random_flip_left_right(x), (1, 2))

    signature = tf.function(flipped, autograph=False).get_concrete_function(tf.TensorSpec([None, *SHAPE]))
    tf.saved_model.save(tf.Module(), tmp_path, signature)
    with pytest.raises(InputError, match=r"random even when it predicts.*\.keras"):
        load_network(tmp_path)
