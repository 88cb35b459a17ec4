"""Two photos laid over one another: how far their fine detail agrees, and what is left that differs."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edgeleaf.photos.copies.sketch import Sketch
from edgeleaf_runtime.photo import Pixels

Plane = NDArray[np.float32]

COPY = 0.8  # the correlation from which two photos are one picture; an outline alone rarely gives it
RETAKE = 0.1  # a second shot correlates less, but shares this much detail a pixel: more than an outline has
HOPELESS = 0.25  # the correlation below which refining does not pay
MAX_ZOOM = 3
MIN_OVERLAP = 0.12
FAINT = 0.012  # detail weaker than this, in log brightness, is mostly JPEG noise
_BACKWARDS = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
_STOP = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS
_ROUGH, _FINE = (_STOP, 5, 2e-3), (_STOP, 15, 1e-4)


def agreement(first: Sketch, second: Sketch, warp: Plane) -> float:
    """1 or more if the two show the same leaf. `warp` is a rough affine map from first to second."""
    stretches = np.linalg.svd(warp[:, :2], compute_uv=False)
    if stretches[0] > MAX_ZOOM or stretches[1] < 1 / MAX_ZOOM or stretches[0] > 2.2 * stretches[1]:
        return 0.0
    if stretches.prod() < 1:  # compare at the scale of the wider view, whose detail both have
        first, second, warp = second, first, np.asarray(cv2.invertAffineTransform(warp))
    fixed, moving = first.shade(), second.shade()
    halved = np.array([1, 1, 0.5], np.float32)
    a, b = (_detail(np.asarray(cv2.pyrDown(each)), 4 * FAINT) for each in (fixed, moving))
    rough = cv2.warpAffine(b, warp * halved, a.shape[::-1], flags=_BACKWARDS)
    if _correlation(a, np.asarray(rough)) < HOPELESS:
        return 0.0
    try:
        _, refined = cv2.findTransformECC(a, b, warp * halved, cv2.MOTION_AFFINE, _ROUGH, None, 1)  # type: ignore[call-overload]
    except cv2.error:  # how it says that the two do not converge
        return 0.0
    moved, shared = _warped(first, second, moving, refined / halved, 5)
    if cv2.countNonZero(shared) < MIN_OVERLAP * shared.size:
        return 0.0
    a, b = (_detail(each, FAINT) * shared for each in (fixed, moved))
    return max(_correlation(a, b) / COPY, min(float(np.vdot(a, b)) / a.size / RETAKE, 1.0))


def residual(first: Sketch, second: Sketch, warp: Plane) -> float:
    """The share of the contrast that no curve of brightness explains."""
    if abs(np.linalg.det(warp[:, :2])) < 1:
        first, second, warp = second, first, np.asarray(cv2.invertAffineTransform(warp))
    fixed, moving, inside = first.shade(), second.shade(), second.mask()
    try:
        _, refined = cv2.findTransformECC(fixed, moving, warp.copy(), cv2.MOTION_AFFINE, _FINE, inside, 3)
    except cv2.error:
        return 1.0
    moved, shared = _warped(first, second, moving, np.asarray(refined), 9)
    if cv2.countNonZero(shared) < MIN_OVERLAP * shared.size:
        return 1.0
    a, b = (np.asarray(cv2.GaussianBlur(each, (0, 0), 1.5))[shared > 0][::3] for each in (fixed, moved))
    powers = np.vander(a - a.mean(), 4)
    return float((b - powers @ np.linalg.lstsq(powers, b)[0]).std() / (b.std() + 1e-6))


def _warped(first: Sketch, second: Sketch, moving: Plane, warp: Plane, margin: int) -> tuple[Plane, Pixels]:
    """The second photo in the first's frame, and the mask of what both show."""
    size = first.shape[::-1]
    moved = cv2.warpAffine(moving, warp, size, flags=_BACKWARDS, borderMode=cv2.BORDER_REPLICATE)
    both = cv2.warpAffine(second.mask(), warp, size, flags=_BACKWARDS) * first.mask()
    return np.asarray(moved), np.asarray(cv2.erode(both, np.ones((margin, margin)), borderValue=[0]))


def _detail(shade: Plane, faint: float) -> Plane:
    """Levelled, so that veins and specks count as much as the outline, which all leaves share."""
    band = np.asarray(cv2.GaussianBlur(shade, (5, 5), 0.7) - cv2.GaussianBlur(shade, (9, 9), 1.4))
    return np.asarray(band / (np.abs(band) + faint), np.float32)


def _correlation(a: Plane, b: Plane) -> float:
    # The constant keeps two nearly blank pictures from agreeing.
    return float(np.vdot(a, b) / (np.sqrt(np.vdot(a, a) * np.vdot(b, b)) + 5))
