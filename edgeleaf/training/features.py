"""A frozen backbone's features, computed once per set of photos."""

import hashlib
import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from edgeleaf.cache import cache_folder
from edgeleaf.files import whole_file
from edgeleaf.models.catalogue import INPUT, Backbone
from edgeleaf.photos import Photo, stream
from edgeleaf_export.graph import Array

log = logging.getLogger(__name__)

CHUNK = 512  # photos per cache file, so an interrupted run keeps its work
BATCH = 8  # larger batches fall out of a processor's cache


def features(backbone: Backbone, model: Any, photos: Sequence[Photo], what: str) -> Array:
    parts = []
    for start in range(0, len(photos), CHUNK):
        chunk = photos[start : start + CHUNK]
        identity = repr((backbone.repository, backbone.revision, INPUT, [photo.stamp for photo in chunk]))
        path = cache_folder("features") / f"{hashlib.sha256(identity.encode()).hexdigest()}.npy"
        if not path.exists():
            log.info("Computing features of %s photos: %d of %d", what, start, len(photos))
            batches = [model.predict_on_batch(batch.astype(np.float32)) for batch in stream(chunk, INPUT, BATCH)]
            with whole_file(path) as draft:
                np.save(draft, np.concatenate(batches))
        parts.append(np.load(path))
    return np.concatenate(parts)
