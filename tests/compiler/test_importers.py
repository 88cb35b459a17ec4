import keras
import numpy as np
import pytest
from keras import layers

from edgeleaf_export.execution.runners import logits
from edgeleaf_export.frontends import keras as importer
from edgeleaf_export.validation.statistics import softmax
from edgeleaf_runtime import InputError
from tiny import SIDE, pixels


def model_with(body):
    keras.utils.set_random_seed(0)
    photo = keras.Input((SIDE, SIDE, 3))
    x = layers.Conv2D(8, 3, strides=2, padding="same")(layers.Rescaling(1 / 127.5, -1)(photo))
    model = keras.Model(
        photo, layers.Dense(3, activation="softmax")(layers.GlobalAveragePooling2D()(body(x)))
    )
    random = np.random.default_rng(0)
    model.set_weights(
        [each + random.uniform(0, 0.3, each.shape) * (each.ndim == 1) for each in model.get_weights()]
    )
    return model


def dense(x):
    x = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(layers.ReLU()(layers.BatchNormalization()(x))))
    x = layers.Concatenate()(
        [x, layers.Conv2D(4, 3, padding="same")(layers.ReLU()(layers.BatchNormalization()(x)))]
    )
    return layers.AveragePooling2D(2)(layers.Conv2D(8, 1)(x))


def mobile(x):
    y = layers.Activation("hard_swish")(layers.DepthwiseConv2D(3, padding="same")(layers.ReLU(6)(x)))
    gate = layers.Conv2D(8, 1, activation="hard_sigmoid")(layers.GlobalAveragePooling2D(keepdims=True)(y))
    return layers.ReLU()(layers.Add()([x, layers.Multiply()([y, gate])]))


def summed_vectors(x):
    x = layers.GlobalAveragePooling2D(keepdims=True)(x)
    return layers.Add()([layers.Conv2D(4, 1, use_bias=False)(x) for _ in range(2)])


def grouped(x):
    return layers.Conv2D(8, 3, groups=2)(x)


@pytest.mark.parametrize("body", [dense, mobile, summed_vectors, grouped])
def test_the_graph_matches_keras_on_other_photos(body):
    model, photos = model_with(body), pixels(5, seed=3)
    graph = importer.import_keras(model, pixels(2))
    np.testing.assert_allclose(softmax(logits(graph, photos)), model(photos.astype("float32")), atol=1e-5)


def test_gelu_becomes_the_layer_that_tflite_has():
    graph = importer.import_keras(model_with(layers.Activation("gelu")), pixels(2))
    assert {layer.op for layer in graph.layers} & {"gelu", "erf"} == {"gelu"}


def test_an_unsupported_op_is_named_with_its_layer():
    with pytest.raises(InputError, match="Layer grow uses Exp"):
        importer.import_keras(model_with(layers.Activation("exponential", name="grow")), pixels(2))
