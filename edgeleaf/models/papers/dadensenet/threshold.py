"""Choose the segmentation threshold, before anything is learned."""

from collections.abc import Sequence

import numpy as np

from edgeleaf.models.papers.dadensenet.swarms import minimise
from edgeleaf.photos import Photo, stream
from edgeleaf.photos.fingerprints import spread
from edgeleaf_export import Array
from edgeleaf_runtime.handcrafted import enhance
from edgeleaf_runtime.manifest import Resize

PHOTOS = 512
STEP = 16  # the optimum is broad, and a threshold that moved with every split would void the cached features


def choose_threshold(photos: Sequence[Photo], size: Resize, seed: int) -> int:
    """The threshold with the most between-class variance, averaged over photos."""
    greys = (enhance(pixels)[1] for batch in stream(spread(photos, PHOTOS), size) for pixels in batch)
    variance = np.mean([between_class_variance(grey) for grey in greys], axis=0)

    def threshold_at(place: Array) -> int:
        return STEP * round(float(place[0]) / STEP)

    low, high = np.array([STEP]), np.array([256 - STEP])
    return threshold_at(minimise(lambda at: -variance[threshold_at(at)], low, high, seed=seed).position)


def between_class_variance(grey: Array) -> Array:
    """Otsu's measure for each threshold from 0 to 255."""
    counts = np.bincount(grey.ravel(), minlength=256)
    dark, moment = counts.cumsum() / grey.size, (counts * np.arange(256)).cumsum() / grey.size
    variance: Array = (moment[-1] * dark - moment) ** 2 / np.maximum(dark * (1 - dark), 1e-12)
    return variance
