"""DenseNet201Plus: an attentive transition, a dense block, spatial attention and three dense layers."""

from typing import Any

from keras import layers

from edgeleaf.models.design import ALL, GATE, MIX, READER, Design, Recipe, Stage, Variant, published
from edgeleaf_export.data import TURNS, Warp

DENSE_LAYERS, GROWTH = 4, 32
UNITS = (1024, 512, 128)


def _taps(backbone: Any) -> list[Any]:
    return [backbone.layers[-1].input, backbone.output]


def _top(taps: list[Any], variant: Variant) -> Any:
    x, pooled = taps
    if variant.only != "attention":
        x = _attentive_transition(x, pooled)
    for number in range(1, DENSE_LAYERS + 1):
        x = _dense_layer(x, f"block.layer{number}")
    if variant.only != "transition":
        where = layers.Conv2D(1, 1, activation="sigmoid", name=f"attention{GATE}")(x)
        x = layers.Multiply(name="attention")([x, where])
    x = layers.GlobalAveragePooling2D(name="pooled")(x)
    for number, units in enumerate(UNITS, 1):
        name = f"dense{number}"
        x = layers.Dense(units, name=name + READER * (number == 1))(x)
        x = _activation(variant.activation, f"{name}.act")(x)
        if number < len(UNITS):
            x = layers.BatchNormalization(name=f"{name}.norm")(x)
    return x


def _attentive_transition(x: Any, pooled: Any) -> Any:
    width = x.shape[-1]
    which = layers.Dense(width, activation="sigmoid", name=f"transition{GATE}")(pooled)
    x = layers.Multiply(name="transition.gated")([x, layers.Reshape((1, 1, width))(which)])
    x = layers.Conv2D(width, 1, name=f"transition{MIX}")(x)
    return layers.MaxPooling2D(2, padding="same", name="transition.pool")(x)


def _dense_layer(x: Any, name: str) -> Any:
    new = x
    for number, (filters, size) in enumerate([(GROWTH // 4, 1), (GROWTH, 3)], 1):
        new = layers.ReLU()(layers.BatchNormalization(name=f"{name}.norm{number}")(new))
        new = layers.Conv2D(filters, size, padding="same", use_bias=False, name=f"{name}.conv{number}")(new)
    return layers.Concatenate(name=f"{name}.concat")([x, new])


def _activation(kind: str, name: str) -> Any:
    return layers.PReLU(name=name) if kind == "prelu" else layers.Activation(kind, name=name)


PAPER = published(Stage(ALL, 50, 8, 1e-5, "constant", 3), augmentation=Warp("densenet201plus", zoom=0))
QUICK = Recipe((Stage(0, 8, 32, 3e-5, patience=3, most_photos=3072),), TURNS)
DESIGN = Design(PAPER, QUICK, _taps, _top)
