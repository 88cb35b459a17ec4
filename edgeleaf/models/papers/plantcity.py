"""The PlantCity paper's two models: a head for DenseNet-121, and a small CNN with no backbone."""

from dataclasses import replace
from typing import Any

from keras import layers

from edgeleaf.models.design import ALL, FINE_TUNE, LAST_BLOCKS, Design, Recipe, Stage, Variant, published
from edgeleaf_export.data import Warp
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


WARP = Warp("plantcity", noise=True)
TWO_STAGES = Stage(0, 10, 32, 1e-3, "plateau", 5), Stage(LAST_BLOCKS, 30, 32, 1e-4, "plateau", 5)
DENSENET = Design(
    paper=published(*TWO_STAGES, augmentation=WARP, balanced=True),
    quick=Recipe((replace(FINE_TUNE, blocks=1),), WARP, balanced=True),
    top=_densenet_top,
)
CNN = Design(
    paper=published(Stage(ALL, 50, 32, 1e-3, "plateau", 10), augmentation=WARP, balanced=True),
    quick=Recipe(
        (Stage(ALL, 30, 16, 2e-3, patience=8, most_photos=20_480),), WARP, balanced=True, solve=False
    ),
    top=_cnn,
)
