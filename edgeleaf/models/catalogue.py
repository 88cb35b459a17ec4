"""The pretrained backbone of each model that can be asked for by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras

from edgeleaf.models.backbones.applications import application
from edgeleaf.models.backbones.densenet import densenet
from edgeleaf.models.backbones.dinov2 import dinov2
from edgeleaf.models.backbones.mobilenet import mobilenet_v2, mobilenet_v3_small, mobilenet_v4_conv_small
from edgeleaf.models.backbones.pretrained import Pretrained, download
from edgeleaf.models.backbones.vgg import vgg
from edgeleaf.models.names import ENTRIES, Entry, entry_named
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import Resize

INPUT = Resize(224, 224)
# Each is pinned, because a trained head fits only these exact weights.
PINNED = {
    "timm/densenet121.ra_in1k": ("DenseNet-121", densenet, "92007b6200e0b4a4fe68cb4e3947022a928aaaae"),
    "timm/densenet121.tv_in1k": ("DenseNet-121", densenet, "f0d0f2698a02cb133b09d48396db6e1e46fe9f3b"),
    "timm/densenet201.tv_in1k": ("DenseNet-201", densenet, "8d2e0f14ef7363343a1a15d6535db01e161ab3a9"),
    "timm/mobilenetv2_100.ra_in1k": ("MobileNetV2", mobilenet_v2, "5afa12513b048c79b9147a5d210e9bdc50035481"),
    "timm/mobilenetv3_small_100.lamb_in1k": (
        "MobileNetV3-Small",
        mobilenet_v3_small,
        "76b303ec28c466e9df37f4745dfb7aef20ab87ae",
    ),
    "timm/mobilenetv4_conv_small.e2400_r224_in1k": (
        "MobileNetV4-Conv-Small",
        mobilenet_v4_conv_small,
        "331fb803779522b685cf942e15f914fb6741c1eb",
    ),
    "timm/efficientnet_lite0.ra_in1k": (
        "EfficientNet-Lite0",
        mobilenet_v2,
        "29046ba6cc39eacfd5c7e6ffc1ae6188cfaa7609",
    ),
    "facebook/dinov2-base": ("DINOv2-Base", dinov2, "f9e44c814b77203eaa57a6bdbbd535f21ede1415"),
    "facebook/dinov2-small": ("DINOv2-Small", dinov2, "ed25f3a31f01632728cabb09d1542f84ab7b0056"),
    "timm/vgg16.tv_in1k": ("VGG16", vgg, "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f"),
}


def photo_input() -> Any:
    return keras.Input((INPUT.height, INPUT.width, 3), name="photo")


@dataclass(frozen=True)
class Backbone:
    """A pretrained network from a photo to pooled features."""

    architecture: str
    network: Callable[[Any, Pretrained], Any] | None  # None: keras.applications builds it
    repository: str  # empty for a model that trains from scratch
    revision: str
    licence: str = "Apache-2.0"

    def build(self) -> Any:
        if not self.repository:
            raise InputError(f"The {self.architecture} has no pretrained backbone. Choose another model.")
        photo = photo_input()
        if self.network is None:
            return application(self.repository.rpartition(".")[2], photo)
        return keras.Model(photo, self.network(photo, Pretrained(download(self.repository, self.revision))))


def _backbone(entry: Entry) -> Backbone:
    architecture, network, revision = PINNED.get(entry.weights, (entry.architecture, None, ""))
    return Backbone(architecture, network, entry.weights, revision, entry.licence)


MODELS = {name: _backbone(entry) for name, entry in ENTRIES.items()}


def backbone_named(name: str) -> Backbone:
    entry_named(name)
    return MODELS[name]


def classifier(classes: int) -> Any:
    return keras.layers.Dense(classes, activation="softmax", name="classifier")


def with_head(backbone: Any, kernel: Any, bias: Any) -> Any:
    head = classifier(len(bias))
    model = keras.Model(backbone.input, head(backbone.output))
    head.set_weights([kernel, bias])
    return model
