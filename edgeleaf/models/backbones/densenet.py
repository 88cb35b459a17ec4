"""DenseNet (Huang et al. 2017). The weights decide the number and width of the layers."""

from typing import Any

from keras import layers

from edgeleaf.models.backbones.pretrained import Pretrained


def densenet(x: Any, weights: Pretrained) -> Any:
    def norm_relu(x: Any, name: str) -> Any:
        return layers.ReLU(name=f"{name}.relu")(weights.norm(x, name))

    x = norm_relu(weights.conv(weights.normalise(x), "features.conv0", stride=2), "features.norm0")
    x = layers.MaxPooling2D(3, strides=2, name="features.pool0")(layers.ZeroPadding2D(1)(x))
    for block in (1, 2, 3, 4):
        number = 1
        while weights.has(f"{(name := f'features.denseblock{block}.denselayer{number}')}.conv1"):
            new = weights.conv(norm_relu(x, f"{name}.norm1"), f"{name}.conv1")
            new = weights.conv(norm_relu(new, f"{name}.norm2"), f"{name}.conv2")
            x = layers.Concatenate(name=f"{name}.concat")([x, new])
            number += 1
        if block < 4:
            name = f"features.transition{block}"
            x = weights.conv(norm_relu(x, f"{name}.norm"), f"{name}.conv")
            x = layers.AveragePooling2D(2, name=f"{name}.pool")(x)
    return layers.GlobalAveragePooling2D(name="features")(norm_relu(x, "features.norm5"))
