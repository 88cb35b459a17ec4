"""All that is kept of a photo for comparing it with others: about 15 kB."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edgeleaf.photos.copies.outline import Outline, find_outline
from edgeleaf.photos.copies.padding import Polygon, find_content, paint_over
from edgeleaf.photos.copies.spots import Spots, find_spots
from edgeleaf_runtime.photo import Pixels

SIDE = 160  # of a square with the sketch's area
# In log brightness a change of exposure is a constant, and dark leaves keep their detail.
_LOG = np.log(np.arange(256) + 16).astype(np.float32)


@dataclass(frozen=True, slots=True)
class Sketch:
    jpeg: Pixels  # the grey picture, compressed so that a whole class fits in memory
    content: Polygon | None
    spots: Spots
    outline: Outline | None

    def shade(self) -> NDArray[np.float32]:
        return _shade(np.asarray(cv2.imdecode(self.jpeg, cv2.IMREAD_GRAYSCALE)))


def sketch(pixels: Pixels) -> Sketch:
    content = find_content(pixels)
    if content is not None:
        pixels = paint_over(pixels, content)
    grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
    _, jpeg = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 92])
    shade = _shade(grey)
    return Sketch(jpeg, content, find_spots(shade), find_outline(pixels, shade))


def _shade(grey: Pixels) -> NDArray[np.float32]:
    return np.asarray(cv2.LUT(grey, _LOG))
