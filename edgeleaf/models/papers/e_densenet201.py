"""E-DenseNet201: channel attention on four of DenseNet-201's maps, then a convolution over them all.

The paper enlarges the maps to the size of the first, joins them and pools by 2. Repeating pixels commutes
with attention, pooling and a 1x1 convolution, so this computes the same function at each map's own size.
"""

from typing import Any

from keras import layers

from edgeleaf.models.design import GATE, READER, Design, Recipe, Stage, Variant, published
from edgeleaf_export.data import TURNS, Warp

# These layers read the outputs of blocks 2, 3 and 4, and of the last ReLU.
READING = ("features.transition2.norm", "features.transition3.norm", "features.norm5", "features")
REDUCTION, FILTERS, UNITS = 8, 256, 1000


def _taps(backbone: Any) -> list[Any]:
    """Each map, its mean and its maximum. A gate is positive, so the largest map can be pooled before it."""
    taps = []
    for number, name in enumerate(READING, 1):
        x = backbone.get_layer(name).input
        taps += [
            layers.MaxPooling2D(2, name="map1.pool")(x) if number == 1 else x,
            layers.GlobalAveragePooling2D(keepdims=True, name=f"map{number}.mean")(x),
            layers.GlobalMaxPooling2D(keepdims=True, name=f"map{number}.max")(x),
        ]
    return taps


def _top(taps: list[Any], _: Variant) -> Any:
    parts = []
    for number in range(1, len(READING) + 1):
        x, *pooled = taps[3 * number - 3 : 3 * number]
        x = layers.Multiply(name=f"map{number}.gated")([x, _attention(pooled, f"map{number}")])
        parts.append(layers.Conv2D(FILTERS, 1, use_bias=number == 1, name=f"map{number}{READER}")(x))
    small = layers.UpSampling2D(2)(layers.Add()(parts[2:]))
    x = layers.ReLU(name="maps")(layers.Add()([*parts[:2], small]))
    x = layers.GlobalAveragePooling2D(name="pooled")(x)
    return layers.Dense(UNITS, activation="relu", name="dense")(x)


def _attention(pooled: list[Any], name: str) -> Any:
    width = pooled[0].shape[-1]
    narrow = layers.Conv2D(width // REDUCTION, 1, activation="relu", name=f"{name}.narrow")
    # The shared MLP's second layer is linear, so it is applied once, to the sum.
    hidden = layers.Add()([narrow(each) for each in pooled])
    return layers.Conv2D(width, 1, activation="sigmoid", name=f"{name}{GATE}")(hidden)


WARP = Warp("e-densenet201", shear=0.2, upside_down=False)
PAPER = published(Stage(0, 100, 32, 1e-3, "constant", by_accuracy=True), augmentation=WARP)
QUICK = Recipe((Stage(0, 8, 32, 2e-4, patience=3, most_photos=6144),), TURNS)
DESIGN = Design(PAPER, QUICK, _taps, _top)
