"""The frozen part of a model, computed once for each photo and kept on disk."""

import logging
import math
import shutil
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers

from edgeleaf.models.network import Network
from edgeleaf_export import Array, keras_runner
from edgeleaf_export.cache import cache_folder, entry, load, save
from edgeleaf_export.data import View, render
from edgeleaf_runtime.errors import EdgeleafError

log = logging.getLogger(__name__)

BATCH = 8  # larger batches fall out of a processor's cache
REPORT_SECONDS = 10


class Store:
    """One frozen tensor, as a file for each view."""

    def __init__(self, network: Network, tensor: Any, folder: Path | None = None) -> None:
        self.tensor, self.shape = tensor, tuple(tensor.shape[1:])
        # Vectors are small, and a solved classifier amplifies their rounding.
        self.dtype: np.dtype[Any] = np.dtype(np.float16 if len(self.shape) > 1 else np.float32)
        self.size = math.prod(self.shape)
        self.folder = folder or cache_folder(f"features/{network.key(tensor)}")

    def path(self, view: View) -> Path:
        return entry(self.folder, view.sample.stamp, view.kind, view.seed)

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


def fill(
    network: Network,
    stores: Sequence[Store],
    views: Sequence[View],
    decoded: Callable[[View, Array], object] = lambda view, pixels: None,
    enough: Callable[[int], bool] = lambda done: False,
) -> None:
    """Compute what the stores lack, in order, until that is `enough`. `decoded` is shown each photo read."""
    missing = [view for view in views if any(load(store.path(view)) is None for store in stores)]
    if not missing:
        return
    _check_room(stores, len(missing))
    flat = [layers.Flatten()(store.tensor) for store in stores]
    side_by_side = keras.Model(network.model.input, layers.Concatenate()(flat) if flat[1:] else flat[0])
    run = keras_runner(side_by_side, BATCH, len(missing), network.rough)
    ends, due = np.cumsum([store.size for store in stores])[:-1], 0.0
    for start in range(0, len(missing), BATCH):
        if enough(start):
            return
        if time.monotonic() >= due:
            log.info("Computing features: %d of %d", start, len(missing))
            due = time.monotonic() + REPORT_SECONDS
        batch = render(some := missing[start : start + BATCH], network.input)
        for view, pixels, row in zip(some, batch, run(batch.astype(np.float32)), strict=True):
            decoded(view, pixels)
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
