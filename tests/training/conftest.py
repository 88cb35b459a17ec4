"""The real builders at 32 px, on DenseNet weights of one narrow layer a block."""

from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file

from edgeleaf.models import catalogue
from edgeleaf.models.backbones import applications
from edgeleaf.models.backbones.pretrained import download
from edgeleaf.models.names import ENTRIES
from edgeleaf.photos import open_photos
from edgeleaf_runtime.manifest import Resize
from tiny import SIDE

SHALLOW = "shallow"


def write_densenet(path, width=16, growth=8):
    random, tensors = np.random.default_rng(0), {}

    def conv(name, inputs, outputs, size):
        spread = (2 / inputs) ** 0.5 / size
        tensors[f"features.{name}.weight"] = random.normal(0, spread, (outputs, inputs, size, size))

    def norm(name, channels):
        for part, centre in {"weight": 1, "bias": 0.2, "running_mean": 0, "running_var": 1}.items():
            tensors[f"features.{name}.{part}"] = random.normal(centre, 0.1, channels)

    conv("conv0", 3, width, 7)
    norm("norm0", width)
    for block in (1, 2, 3, 4):
        name = f"denseblock{block}.denselayer1"
        norm(f"{name}.norm1", width)
        conv(f"{name}.conv1", width, width, 1)
        norm(f"{name}.norm2", width)
        conv(f"{name}.conv2", width, growth, 3)
        norm(f"transition{block}.norm" if block < 4 else "norm5", width + growth)
        conv(f"transition{block}.conv", width + growth, width, 1)
    save_file({name: value.astype(np.float32) for name, value in tensors.items()}, path)
    return path


@pytest.fixture(scope="module")
def shallow(tmp_path_factory):
    path = write_densenet(str(tmp_path_factory.mktemp("weights") / "model.safetensors"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(catalogue, "INPUT", Resize(SIDE, SIDE))
        patch.setattr(applications, "WEIGHTS", None)
        patch.setattr(catalogue, "download", lambda name, at: path if at == SHALLOW else download(name, at))
        for name, entry in ENTRIES.items():
            if entry.paper != "baseline" and "densenet" in entry.weights:
                patch.setitem(catalogue.MODELS, name, replace(catalogue.MODELS[name], revision=SHALLOW))
        yield path


@pytest.fixture(scope="session")
def photos(tiny_photos):
    return open_photos(tiny_photos)
