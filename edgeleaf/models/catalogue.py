"""The models that can be asked for by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras

from edgeleaf.models.densenet import densenet
from edgeleaf.models.mobilenet import mobilenet_v2, mobilenet_v3_small
from edgeleaf.models.pretrained import Pretrained, download
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import Resize

INPUT = Resize(224, 224)


@dataclass(frozen=True)
class Backbone:
    """A pretrained network from a photo to pooled features."""

    architecture: str
    network: Callable[[Any, Pretrained], Any]
    repository: str
    revision: str  # pinned, because a trained head fits only these exact weights
    licence: str = "Apache-2.0"

    def build(self) -> Any:
        photo = keras.Input((INPUT.height, INPUT.width, 3), name="photo")
        return keras.Model(photo, self.network(photo, Pretrained(download(self.repository, self.revision))))


MODELS = {
    "mdcn": Backbone(
        "DenseNet-121", densenet, "timm/densenet121.ra_in1k", "92007b6200e0b4a4fe68cb4e3947022a928aaaae"
    ),
    "densenet121": Backbone(
        "DenseNet-121", densenet, "timm/densenet121.tv_in1k", "f0d0f2698a02cb133b09d48396db6e1e46fe9f3b"
    ),
    "mobilenetv2": Backbone(
        "MobileNetV2",
        mobilenet_v2,
        "timm/mobilenetv2_100.ra_in1k",
        "5afa12513b048c79b9147a5d210e9bdc50035481",
    ),
    "mobilenetv3small": Backbone(
        "MobileNetV3-Small",
        mobilenet_v3_small,
        "timm/mobilenetv3_small_100.lamb_in1k",
        "76b303ec28c466e9df37f4745dfb7aef20ab87ae",
    ),
}


def backbone_named(name: str) -> Backbone:
    if name not in MODELS:
        raise InputError(f"There is no model named {name!r}. Choose one of {', '.join(MODELS)}.")
    return MODELS[name]


def with_head(backbone: Any, kernel: Any, bias: Any) -> Any:
    head = keras.layers.Dense(len(bias), activation="softmax", name="classifier")
    model = keras.Model(backbone.input, head(backbone.output))
    head.set_weights([kernel, bias])
    return model
