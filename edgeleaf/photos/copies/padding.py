"""The black or white corners that turning a photo leaves, which would outshine everything in it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edgeleaf_runtime.photo import Pixels

Polygon = NDArray[np.int32]
_MARGIN = np.ones((5, 5), np.uint8)


def find_content(pixels: Pixels) -> Polygon | None:
    """The part of a padded photo that is not padding."""
    corners = pixels[[0, 0, -1, -1], [0, -1, 0, -1]]
    black = (corners.max(1) < 16).any()
    if not black and not (corners.min(1) > 240).any():
        return None
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    content = (grey > 12 if black else grey < 246).view(np.uint8)
    solid = cv2.morphologyEx(content, cv2.MORPH_OPEN, _MARGIN)
    shapes, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not shapes:
        return None
    shape = max(shapes, key=cv2.contourArea)
    hull = cv2.convexHull(shape)
    _, _, width, height = cv2.boundingRect(hull)
    area = cv2.contourArea(hull)
    # A turned photo is convex and spans the frame; a leaf on a black or white ground does not.
    spans = width * height > 0.8 * grey.size and area > 0.4 * grey.size
    return np.asarray(hull, np.int32) if spans and cv2.contourArea(shape) > 0.85 * area else None


def content_mask(shape: tuple[int, ...], content: Polygon | None) -> Pixels:
    if content is None:
        return np.ones(shape[:2], np.uint8)
    return np.asarray(cv2.erode(cv2.fillConvexPoly(np.zeros(shape[:2], np.uint8), content, [1]), _MARGIN))


def paint_over(pixels: Pixels, content: Polygon) -> Pixels:
    """Continue the content's colours smoothly into the padding."""
    inside = content_mask(pixels.shape, content)
    kept = np.dstack([cv2.bitwise_and(pixels, pixels, mask=inside), inside * 255])
    rough = np.asarray(cv2.resize(kept, (32, 32), interpolation=cv2.INTER_AREA), np.float32)
    spread = cv2.GaussianBlur(rough, (0, 0), 0.6) + 1e-3 * cv2.GaussianBlur(rough, (0, 0), 6)
    paint = cv2.convertScaleAbs(255 * spread[..., :3] / (spread[..., 3:] + 1e-9))
    return np.asarray(cv2.copyTo(pixels, inside, cv2.resize(paint, inside.shape[::-1])))
