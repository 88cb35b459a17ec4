"""The frozen part of a model, computed once for each photo and kept on disk."""

import logging
import math
import shutil
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers

from edgeleaf.models.network import Network
from edgeleaf.photos.streaming import in_batches
from edgeleaf.training.augmentation import View
from edgeleaf_export import Array
from edgeleaf_export.cache import cache_folder, entry, load, save
from edgeleaf_export.execution.devices import gpus
from edgeleaf_export.execution.runners import Runner, on_openvino
from edgeleaf_runtime.engines import import_openvino
from edgeleaf_runtime.errors import EdgeleafError
from edgeleaf_runtime.quiet import quiet

log = logging.getLogger(__name__)

BATCH = 8  # larger batches fall out of a processor's cache
WORTH_CONVERTING = 300  # photos; OpenVINO is about twice as fast as Keras, but converting takes seconds
REPORT_SECONDS = 10


class Store:
    """One frozen tensor, as a file for each view."""

    def __init__(self, network: Network, tensor: Any) -> None:
        self.tensor, self.shape = tensor, tuple(tensor.shape[1:])
        # Vectors are small, and a solved classifier amplifies their rounding.
        self.dtype: np.dtype[Any] = np.dtype(np.float16 if len(self.shape) > 1 else np.float32)
        self.size = math.prod(self.shape)
        self.folder = cache_folder(f"features/{network.key(tensor)}")

    def path(self, view: View) -> Path:
        return entry(self.folder, view.photo.stamp, view.augmentation, view.number)

    def has(self, view: View) -> bool:
        return load(self.path(view)) is not None

    def write(self, view: View, values: Array) -> None:
        most = np.finfo(self.dtype).max
        save(self.path(view), np.clip(values, -most, most).astype(self.dtype).tobytes())

    def read(self, views: Sequence[View]) -> Array:
        values = np.empty((len(views), *self.shape), self.dtype)
        for row, view in zip(values, views, strict=True):
            if (data := load(self.path(view))) is None:
                raise EdgeleafError(
                    f"The cache {self.folder} changed during training. Run the command again."
                )
            row[...] = np.frombuffer(data, self.dtype).reshape(self.shape)
        return values


def fill(network: Network, stores: Sequence[Store], views: Sequence[View]) -> None:
    """Compute what the stores lack, in one pass over the photos."""
    missing = [view for view in views if not all(store.has(view) for store in stores)]
    if not missing:
        return
    _check_room(stores, len(missing))
    frozen = _Frozen(network, [store.tensor for store in stores])
    run = frozen.converted() if len(missing) >= WORTH_CONVERTING and not gpus() else frozen.in_keras
    ends, due = np.cumsum([store.size for store in stores])[:-1], 0.0
    batches = in_batches(lambda view: view.pixels(network.input), missing, BATCH)
    for start, pixels in zip(range(0, len(missing), BATCH), batches, strict=True):
        if time.monotonic() >= due:
            log.info("Computing features: %d of %d", start, len(missing))
            due = time.monotonic() + REPORT_SECONDS
        for view, row in zip(missing[start : start + BATCH], run(np.array(pixels, np.float32)), strict=True):
            for store, values in zip(stores, np.split(row, ends), strict=True):
                store.write(view, values)


def _check_room(stores: Sequence[Store], views: int) -> None:
    folder = stores[0].folder.parent
    needed = views * sum(store.size * store.dtype.itemsize for store in stores)
    if needed > (free := shutil.disk_usage(folder).free):
        raise EdgeleafError(
            f"The features need {needed / 1e9:.1f} GB in {folder}, and {free / 1e9:.1f} GB is free. "
            "Delete that folder, or set EDGELEAF_CACHE to a larger disk."
        )


class _Frozen:
    """From photos to the tensors, flattened side by side."""

    def __init__(self, network: Network, tensors: list[Any]) -> None:
        flat = [layers.Flatten()(tensor) for tensor in tensors]
        self.model = keras.Model(network.model.input, layers.Concatenate()(flat) if flat[1:] else flat[0])

    def in_keras(self, pixels: Array) -> Array:
        return np.asarray(predict(self.model, pixels, BATCH))

    def converted(self) -> Runner:
        import_openvino()  # before Keras does, which would leave its telemetry on
        with tempfile.TemporaryDirectory() as folder, quiet():
            xml, one = (
                Path(folder, "frozen.xml"),
                keras.InputSpec("float32", (1, *self.model.input.shape[1:])),
            )
            self.model.export(str(xml), "openvino", verbose=False, input_signature=[one])
            files = xml.read_bytes(), xml.with_suffix(".bin").read_bytes()
        return on_openvino(files)


def predict(model: Any, inputs: Any, batch: int) -> Any:
    """Pads a short batch, because each new shape is traced again."""
    count = len(keras.tree.flatten(inputs)[0])
    if count < batch:
        inputs = keras.tree.map_structure(lambda x: x[np.arange(batch) % count], inputs)
    return keras.tree.map_structure(lambda y: y[:count], model.predict_on_batch(inputs))
