"""The layers, from a segmented photo to a class."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
from keras import layers

from edgeleaf.models.backbones.pretrained import Pretrained
from edgeleaf.models.backbones.vgg import vgg
from edgeleaf_export import Array

BLOCK_FILTERS, DEEP_FEATURES = 32, 64
GROWTH, DILATIONS = 8, (1, 2, 4)
MOMENTUM = 0.8  # of the batch norms, whose statistics must settle within a trial's few steps


def vgg_maps(photo: Any, weights: Pretrained) -> list[Any]:
    """What each of VGG16's five poolings gives, averaged down to the size of the last."""
    network = keras.Model(photo, vgg(photo, weights))
    *early, last = (layer.output for layer in network.layers if isinstance(layer, layers.MaxPooling2D))
    return [*(layers.AveragePooling2D(2 ** (len(early) - at))(x) for at, x in enumerate(early)), last]


def deep_features(maps: Sequence[Any], magnitudes: Sequence[float]) -> Any:
    """Multi-scale blocks on the first four maps, joined with the fifth, then two dense layers."""
    branches = []
    for stage, (x, magnitude) in enumerate(zip(maps, magnitudes, strict=True), 1):
        x = layers.Rescaling(1 / magnitude, name=f"scale{stage}")(x)
        for number, size in enumerate((3, 1, 1) if stage < len(maps) else (), 1):
            name = f"scale{stage}.conv{number}"
            x = layers.Conv2D(BLOCK_FILTERS, size, padding="same", activation="relu", name=name)(x)
        branches.append(x)
    x = layers.GlobalAveragePooling2D()(layers.Concatenate(name="scales")(branches))
    x = layers.Dense(256, activation="relu")(layers.Dropout(0.2)(x))
    # tanh keeps these on the scale of the handcrafted features, with which they share an int8 scale.
    return layers.Dense(DEEP_FEATURES, activation="tanh", name="deep")(layers.Dropout(0.3)(x))


def weighted_selection(features: Any, kernel: Array, bias: Array) -> Any:
    layer = layers.Dense(len(bias), trainable=False, name="selection")
    selected = layer(features)
    layer.set_weights([kernel, bias])
    return selected


def dilated_densenet(selected: Any, hidden: Callable[[Any], Any], classes: int) -> Any:
    """Class probabilities. A 1-D convolution is a Conv2D over one row, which every engine has."""

    def norm_relu(x: Any) -> Any:
        return layers.ReLU()(layers.BatchNormalization(momentum=MOMENTUM)(x))

    length = selected.shape[1]
    x = layers.Conv2D(GROWTH, (1, 3), padding="same")(layers.Reshape((1, length, 1))(selected))
    for dilation in DILATIONS:
        new = layers.Conv2D(GROWTH, (1, 3), padding="same", dilation_rate=(1, dilation))(norm_relu(x))
        x = layers.Concatenate()([x, new])
    x = layers.Conv2D(GROWTH, 1)(norm_relu(x))
    scores = layers.Conv2D(1, 1, use_bias=False, kernel_initializer="zeros")(x)
    shares = layers.Softmax(name="attention")(layers.Reshape((length,))(scores))
    gains = layers.Rescaling(float(length))(layers.Reshape((1, length, 1))(shares))  # even attention is 1
    x = layers.Flatten()(layers.Multiply()([x, gains]))
    return layers.Dense(classes, activation="softmax", name="classifier")(hidden(x))
