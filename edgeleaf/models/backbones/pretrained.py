"""Keras layers made from the tensors in a repository on Hugging Face."""

import hashlib
import logging
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
from keras import layers
from safetensors import safe_open

from edgeleaf_runtime.errors import EdgeleafError

log = logging.getLogger(__name__)

MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])  # ImageNet's
TINY = 1e-30  # some checkpoints hold denormal numbers, which are very slow to compute with


class DownloadError(EdgeleafError):
    """Pretrained weights are neither here nor to be had."""


def download(repository: str, revision: str) -> str:
    """The weights' path. They are fetched once; after that no request is made."""
    cached = huggingface_hub.try_to_load_from_cache(repository, "model.safetensors", revision=revision)
    if isinstance(cached, str) and _intact(Path(cached).resolve()):
        return cached
    log.info("Downloading %s from Hugging Face (once)", repository)
    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True
    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)
    try:
        return huggingface_hub.hf_hub_download(
            repository, "model.safetensors", revision=revision, force_download=isinstance(cached, str)
        )
    except Exception as error:  # the hub's client, its HTTP library and its storage each raise their own
        if isinstance(error, OSError) and error.errno:
            raise
        raise DownloadError(
            f"Cannot download the pretrained weights {repository} from huggingface.co "
            f"({type(error).__name__}). They are needed only once. Connect to the internet, or run "
            f"`hf download {repository} model.safetensors --revision {revision}` on another machine and copy "
            "its Hugging Face cache to this one."
        ) from error


def _intact(blob: Path) -> bool:
    """The hub names a file by its hash, except on a disk that has no links."""
    with blob.open("rb") as file:
        return len(blob.name) != 64 or hashlib.file_digest(file, "sha256").hexdigest() == blob.name


def normalise(x: Any) -> Any:
    scale, offset = 1 / (255 * DEVIATION), -MEAN / DEVIATION
    return layers.Rescaling(scale.tolist(), offset.tolist(), name="normalise")(x)


class Pretrained:
    normalise = staticmethod(normalise)

    def __init__(self, path: str) -> None:
        self._file: Any = safe_open(path, "np")  # read on demand: most of VGG's file is never used
        self._keys = set(self._file.keys())  # type: ignore[no-untyped-call]

    def tensor(self, key: str) -> Any:
        value = self._file.get_tensor(key)
        return np.where(abs(value) < TINY, 0, value)

    def has(self, name: str) -> bool:
        return f"{name}.weight" in self._keys

    def conv(self, x: Any, name: str, stride: int = 1) -> Any:
        weight = self.tensor(f"{name}.weight")
        filters, inputs, size, _ = weight.shape
        bias = [self.tensor(f"{name}.bias")] if f"{name}.bias" in self._keys else []
        if stride > 1 and size > 1:  # timm pads both sides alike, and Keras's "same" does not when it strides
            x = layers.ZeroPadding2D(size // 2, name=f"{name}.pad")(x)
        padding = "valid" if stride > 1 else "same"
        options = {"strides": stride, "padding": padding, "use_bias": bool(bias), "name": name}
        if inputs == 1:
            return with_weights(
                layers.DepthwiseConv2D(size, **options), x, [weight.transpose(2, 3, 0, 1), *bias]
            )
        return with_weights(layers.Conv2D(filters, size, **options), x, [weight.transpose(2, 3, 1, 0), *bias])

    def norm(self, x: Any, name: str) -> Any:
        parts = [self.tensor(f"{name}.{part}") for part in ("weight", "bias", "running_mean", "running_var")]
        return with_weights(layers.BatchNormalization(momentum=0.9, epsilon=1e-5, name=name), x, parts)


def with_weights(layer: Any, x: Any, weights: list[Any]) -> Any:
    result = layer(x)
    layer.set_weights(weights)
    return result
