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
from model_cases import SIZE

from edgeleaf.exporting.own_model.opening import AFTER_SOFTMAX, open_own
from edgeleaf.exporting.stated import Stated
from edgeleaf_export.importers.files import load_network
from edgeleaf_export.running import logits
from edgeleaf_export.statistics import softmax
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
        open_own(saved(net.model(output), tmp_path), None, None, Stated.parse(scale="0-1"), notes := [])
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


def test_a_saved_model_that_still_augments_is_called_so(tmp_path):
    def flipped(x):
        return tf.reduce_mean(tf.image.random_flip_left_right(x), (1, 2))

    signature = tf.function(flipped, autograph=False).get_concrete_function(tf.TensorSpec([None, *SHAPE]))
    tf.saved_model.save(tf.Module(), tmp_path, signature)
    with pytest.raises(InputError, match=r"random even when it predicts.*\.keras"):
        load_network(tmp_path)
