"""A small Keras backbone in the catalogue's place, so that whole commands run in seconds."""

from dataclasses import dataclass

import keras
import pytest
from keras import layers

import edgeleaf
from edgeleaf.models import catalogue
from edgeleaf.models.backbones.pretrained import download
from edgeleaf.models.names import STUDENT
from edgeleaf_export.distillation import student
from tiny import SIDE
from tiny_dinov2 import write_dinov2


@dataclass(frozen=True)
class Small(catalogue.Backbone):
    def build(self):
        keras.utils.set_random_seed(len(self.repository))
        photo = keras.Input((SIDE, SIDE, 3))
        x = layers.Conv2D(32, 3, 2, "same", activation="relu")(layers.Rescaling(1 / 64, -2)(photo))
        for _ in range(3):
            new = layers.Conv2D(48, 1, activation="relu")(layers.ReLU()(layers.BatchNormalization()(x)))
            x = layers.Concatenate()([x, layers.Conv2D(32, 3, padding="same")(new)])
        return keras.Model(photo, layers.GlobalAveragePooling2D()(layers.ReLU()(x)))


@pytest.fixture(scope="module", autouse=True)
def small_catalogue(tmp_path_factory):
    write_dinov2(teacher := str(tmp_path_factory.mktemp("teacher") / "model.safetensors"))
    with pytest.MonkeyPatch.context() as patch:
        for name in ("mdcn", "mobilenetv2", STUDENT):
            patch.setitem(catalogue.MODELS, name, Small(f"Small {name}", None, f"small/{name}", "0"))
        patch.setattr(
            catalogue, "download", lambda name, at: teacher if "dinov2" in name else download(name, at)
        )
        patch.setattr(student, "MAX_EPOCHS", 10)
        yield


@pytest.fixture(scope="module")
def trained(small_catalogue, tiny_photos, tmp_path_factory):
    return edgeleaf.train("mdcn", tiny_photos, tmp_path_factory.mktemp("model") / "leaves.keras").path
