"""All that is kept of a photo for comparing it with others: about 15 kB."""

from dataclasses import dataclass
from pathlib import PurePath

import cv2
import numpy as np
from numpy.typing import NDArray

from edgeleaf.photos.copies.bursts import capture_time, colour_shares
from edgeleaf.photos.copies.keypoints import Keypoints, find_keypoints
from edgeleaf.photos.copies.outline import Outline, find_outline
from edgeleaf.photos.copies.padding import Polygon, content_mask, find_content, paint_over
from edgeleaf.photos.photo import Photo
from edgeleaf.photos.streaming import own_proportions
from edgeleaf_runtime import InputError
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.photo import OVERSAMPLE, Pixels, decode, resize

SIDE = 160  # of a square with the sketch's area
DECODED = round(SIDE / OVERSAMPLE)  # a JPEG is decoded no larger than the sketch needs
# In log brightness a change of exposure is a constant, and dark leaves keep their detail.
_LOG = np.log(np.arange(256) + 16).astype(np.float32)


@dataclass(frozen=True, slots=True)
class Sketch:
    photo: Photo
    time: float | None
    colours: NDArray[np.float32]
    jpeg: Pixels  # the grey picture, compressed so that a whole class fits in memory
    shape: tuple[int, ...]
    content: Polygon | None
    keypoints: Keypoints
    outline: Outline | None

    def shade(self) -> NDArray[np.float32]:
        return np.asarray(cv2.LUT(np.asarray(cv2.imdecode(self.jpeg, cv2.IMREAD_GRAYSCALE)), _LOG))

    def mask(self) -> Pixels:
        return content_mask(self.shape, self.content)


def sketch(photo: Photo) -> Sketch | None:
    """None if the photo cannot be read."""
    try:
        image = decode(photo.read(), Resize(DECODED, DECODED), photo.name)
        pixels = resize(image, own_proportions(image, SIDE))  # so a turned copy is not also stretched
    except InputError:
        return None
    time, colours = capture_time(image, PurePath(photo.name).name), colour_shares(pixels)
    content = find_content(pixels)
    if content is not None:
        pixels = paint_over(pixels, content)
    grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
    _, jpeg = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 92])
    shade = np.asarray(cv2.LUT(grey, _LOG), np.float32)
    keypoints, outline = find_keypoints(shade), find_outline(pixels, shade)
    return Sketch(photo, time, colours, jpeg, grey.shape, content, keypoints, outline)
