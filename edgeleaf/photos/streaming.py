"""Photos as batches of pixels, a few at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from PIL import ExifTags, Image

from edgeleaf.photos.photo import Photo
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.parallel import in_order
from edgeleaf_runtime.photo import Pixels


def stream(photos: Iterable[Photo], size: Resize, batch: int = 32) -> Iterator[Pixels]:
    """uint8 arrays of shape [n, H, W, 3], in order."""
    # Nothing is read ahead, so no decoding runs behind a caller that is timing a model.
    remaining = iter(photos)
    while some := list(islice(remaining, batch)):
        yield np.stack(list(in_order(lambda photo: photo.pixels(size), some)))


def own_proportions(image: Image.Image, side: int) -> Resize:
    """The upright photo's shape, with the area of a square of this side."""
    tallness = min(max(image.height / image.width, 1 / 4), 4) ** 0.5
    if image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
        tallness = 1 / tallness
    return Resize(round(side * tallness), round(side / tallness))
