"""A frozen backbone's features, computed once per set of photos."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from edgeleaf.cache import cache_folder, remember
from edgeleaf.models.catalogue import INPUT, Backbone
from edgeleaf.photos import Photo, stream
from edgeleaf_export.graph import Array

log = logging.getLogger(__name__)

CHUNK = 512  # photos per cache file, so an interrupted run keeps its work
BATCH = 8  # larger batches fall out of a processor's cache


def features(backbone: Backbone, model: Any, photos: Sequence[Photo], what: str) -> Array:
    def compute(start: int) -> bytes:
        log.info("Computing features of %s photos: %d of %d", what, start, len(photos))
        batches = stream(photos[start : start + CHUNK], INPUT, BATCH)
        return b"".join(model.predict_on_batch(batch.astype(np.float32)).tobytes() for batch in batches)

    parts = []
    for start in range(0, len(photos), CHUNK):
        key = repr(
            (
                backbone.repository,
                backbone.revision,
                INPUT,
                [photo.stamp for photo in photos[start : start + CHUNK]],
            )
        )
        parts.append(remember(cache_folder("features"), key, partial(compute, start)))
    return np.frombuffer(b"".join(parts), np.float32).reshape(len(photos), -1)
