"""Every photo at a few pixels a side, which is enough for its border and for finding its twins."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.fft import dctn
from scipy.spatial import KDTree

from edgeleaf.photos import Photo, stream
from edgeleaf_export import Array
from edgeleaf_export.cache import cache_folder, remember
from edgeleaf_runtime.manifest import Resize

SIZE, CLOSER_LOOK = Resize(16, 16), Resize(64, 64)
CHUNK = 2048  # photos per cache file
NEIGHBOURS = 4
# Root mean square differences, in levels of 255, that resizing and recompressing stay within.
ALIKE, ALIKE_CLOSER = 3.0, 6.0


def thumbnails(photos: Sequence[Photo]) -> Array:
    def decoded(part: Sequence[Photo]) -> bytes:
        return b"".join(batch.tobytes() for batch in stream(part, SIZE, 256))

    parts = (photos[start : start + CHUNK] for start in range(0, len(photos), CHUNK))
    folder = cache_folder("thumbnails")
    data = b"".join(
        remember(folder, [photo.stamp for photo in part], partial(decoded, part)) for part in parts
    )
    return np.frombuffer(data, np.uint8).reshape(len(photos), SIZE.height, SIZE.width, 3)


def twins_across_classes(photos: Sequence[Photo], small: Array) -> list[tuple[Photo, Photo]]:
    """Pairs that show the same picture under two labels, even if one was resized or recompressed."""
    # Scaled so that a distance is at most the thumbnails' own; few dimensions keep the tree fast.
    coarse = np.concatenate(
        [
            dctn(small[start : start + CHUNK].mean(3), axes=(1, 2), norm="ortho")[:, :4, :4].reshape(-1, 16)
            for start in range(0, len(small), CHUNK)
        ]
    )
    _, nearest = KDTree(coarse).query(coarse, NEIGHBOURS + 1, distance_upper_bound=ALIKE * SIZE.width)
    near = {(min(a, b), max(a, b)) for a, row in enumerate(nearest.tolist()) for b in row if b < len(photos)}
    likely = [
        (photos[a], photos[b])
        for a, b in sorted(near)
        if photos[a].label != photos[b].label and _within(ALIKE, small[a], small[b])
    ]
    closer = stream((photo for pair in likely for photo in pair), CLOSER_LOOK, 2)
    return [pair for pair, (a, b) in zip(likely, closer, strict=True) if _within(ALIKE_CLOSER, a, b)]


def _within(most: float, a: Array, b: Array) -> bool:
    """Also relative to the detail that there is: two dim photos differ little, whatever they show."""
    difference = float(np.sqrt(np.mean((a.astype(np.float32) - b) ** 2)))
    return difference <= min(most, 0.15 * float(a.std((0, 1)).mean()))
