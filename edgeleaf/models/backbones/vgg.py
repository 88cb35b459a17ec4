"""VGG (Simonyan and Zisserman 2015) without its dense layers. The weights decide the depth."""

from itertools import count
from typing import Any

from keras import layers

from edgeleaf.models.backbones.pretrained import Pretrained


def vgg(x: Any, weights: Pretrained) -> Any:
    x, places = weights.normalise(x), count()  # timm numbers the convolutions, ReLUs and pools in one run
    for block in range(1, 6):
        while weights.has(name := f"features.{next(places)}"):
            x = layers.ReLU(name=f"features.{next(places)}")(weights.conv(x, name))
        x = layers.MaxPooling2D(2, name=f"features.pool{block}")(x)
    return layers.GlobalAveragePooling2D(name="features")(x)
