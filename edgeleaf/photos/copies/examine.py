"""The slow part of opening a class: decoding each photo once, and comparing them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from edgeleaf.photos.copies.bursts import capture_time, colour_shares, find_bursts
from edgeleaf.photos.copies.groups import Link
from edgeleaf.photos.copies.search import find_copies
from edgeleaf.photos.copies.sketch import SIDE, Sketch, sketch
from edgeleaf.photos.photo import Photo
from edgeleaf.photos.streaming import in_batches, own_proportions
from edgeleaf_runtime import InputError
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.photo import OVERSAMPLE, decode, resize

DECODED = round(SIDE / OVERSAMPLE)  # a JPEG is decoded no larger than the sketch needs


@dataclass(frozen=True, slots=True)
class _Seen:
    digest: str
    time: float | None
    colours: NDArray[np.float32]
    sketch: Sketch | None


def examine(photos: Sequence[Photo], sides: Sequence[int]) -> tuple[list[str | None], list[Link], list[Link]]:
    """Each photo's digest (None if unreadable), then the pairs that are copies and that are bursts."""
    compare = len(set(sides)) > 1
    seen = [each for batch in in_batches(lambda photo: _look(photo, compare), photos, 256) for each in batch]
    digests = [each.digest if each else None for each in seen]
    # One of each identical file is enough, and in this order the result does not depend on names or folders.
    distinct = {each.digest: (at, each, each.sketch) for at, each in enumerate(seen) if each and each.sketch}
    if len(distinct) < 2:
        return digests, [], []
    places, kept, sketches = zip(*(distinct[digest] for digest in sorted(distinct)), strict=True)
    with threadpool_limits(1, "blas"):  # the work is on threads already, and idle BLAS threads would spin
        copies = find_copies(sketches, [sides[at] for at in places])
    bursts = find_bursts([each.time for each in kept], [each.colours for each in kept])
    return digests, [(places[a], places[b]) for a, b in copies], [(places[a], places[b]) for a, b in bursts]


def _look(photo: Photo, compare: bool) -> _Seen | None:
    try:
        image = decode(photo.read(), Resize(DECODED, DECODED), photo.name)
        pixels = resize(image, own_proportions(image, SIDE))  # so a turned copy is not also stretched
    except InputError:
        return None
    time = capture_time(image, PurePath(photo.name).name)
    return _Seen(photo.stamp, time, colour_shares(pixels), sketch(pixels) if compare else None)
