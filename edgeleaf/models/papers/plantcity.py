"""The PlantCity paper's two models: a head for DenseNet-121, and a small CNN with no backbone."""

from typing import Any

from keras import layers

from edgeleaf.models.head import Head
from edgeleaf.models.variant import Variant
from edgeleaf_runtime.errors import InputError

MAX_DENSE = 100_000_000  # weights in the CNN's dense layer


def _densenet_top(taps: list[Any], variant: Variant) -> Any:
    return layers.Dropout(variant.dropout, name="dropout")(layers.BatchNormalization(name="norm")(taps[0]))


def _cnn(taps: list[Any], variant: Variant) -> Any:
    x = layers.Rescaling(1 / 255, name="normalise")(taps[0])
    for number, width in enumerate(variant.widths, 1):
        name, stride = f"block{number}", variant.stride if number == 1 else 1
        x = layers.Conv2D(width, 3, stride, "same", use_bias=False, name=f"{name}.conv")(x)
        x = layers.ReLU(name=f"{name}.relu")(layers.BatchNormalization(name=f"{name}.norm")(x))
        x = layers.Dropout(variant.dropout / 2)(layers.MaxPooling2D(2, name=f"{name}.pool")(x))
    x = (layers.Flatten if variant.flatten else layers.GlobalAveragePooling2D)(name="features")(x)
    if (size := x.shape[-1] * variant.units) > MAX_DENSE:
        raise InputError(
            f"The dense layer would have {size:,} weights; the limit is {MAX_DENSE:,}. "
            "Give more --widths or fewer --units, or leave out --flatten."
        )
    return layers.Dropout(variant.dropout)(layers.Dense(variant.units, activation="relu", name="dense")(x))


DENSENET_HEAD, CNN = Head(top=_densenet_top), Head(top=_cnn)
