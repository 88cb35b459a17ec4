"""Shots taken moments apart that show much the same."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from edgeleaf.photos.copies.groups import Link
from edgeleaf_runtime.photo import Pixels

PAUSE = 15  # seconds
SHARED_COLOURS = 0.6
LOOK_AHEAD = 3  # two cameras, or one stray shot, can interleave with a burst
# IMG_20211107_125839, PXL_20211107_125839123, "2021-11-07 at 12.58.39", and EXIF's 2021:11:07 12:58:39.
_TIME = re.compile(
    r"(?<!\d)(20\d\d)[-_.:]?(\d\d)[-_.:]?(\d\d)(?: at |[-_ T])?(\d\d)[-_.:]?(\d\d)[-_.:]?(\d\d)"
)
# Unix time, as some Android apps name their photos.
_MILLISECONDS = re.compile(r"(?<![0-9a-z])(1[3-9]\d{11})(?![0-9a-z])")


def capture_time(image: Image.Image, file_name: str) -> float | None:
    """Seconds on the camera's clock. A file's own dates are no use: copying resets them."""
    taken = None
    with suppress(Exception):  # damaged EXIF raises almost anything, and the photo is still good
        taken = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
    for found in filter(None, map(_TIME.search, (str(taken), file_name))):
        with suppress(ValueError):
            year, month, day, hour, minute, second = map(int, found.groups())
            return datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp()
    stamp = _MILLISECONDS.search(file_name)
    return int(stamp[1]) / 1000 if stamp else None


def colour_shares(pixels: Pixels) -> NDArray[np.float32]:
    levels = pixels[::4, ::4].reshape(-1, 3) // 52
    return (np.bincount(levels @ (25, 5, 1), minlength=125) / len(levels)).astype(np.float32)


def find_bursts(times: Sequence[float | None], colours: Sequence[NDArray[np.float32]]) -> list[Link]:
    """Pairs of shots, the closest first, so that a long run is cut at its longest pauses."""
    shots = sorted((time, photo) for photo, time in enumerate(times) if time is not None)
    found = []
    for at, (time, a) in enumerate(shots):
        for later, b in shots[at + 1 : at + 1 + LOOK_AHEAD]:
            shared = float(np.minimum(colours[a], colours[b]).sum())
            if later - time <= PAUSE and shared >= SHARED_COLOURS:
                found.append((later - time, -shared, a, b))
    return [(a, b) for *_, a, b in sorted(found)]
