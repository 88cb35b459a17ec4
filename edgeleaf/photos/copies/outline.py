"""A lone leaf on a plain ground has few keypoints, but its outline undoes any turn, stretch or shear."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edgeleaf.photos.copies.nearest import nearest, unit_bytes
from edgeleaf_runtime.photo import Pixels

RINGS = np.linspace(0.3, 2.2, 14)  # in standard deviations of the shape; an ellipse ends at 2
ANGLES = 96
HARMONICS = 24
SHORTLIST = 16
_CIRCLE = 2 * np.pi * np.arange(ANGLES) / ANGLES
_GRID = np.stack([RINGS[:, None] * np.cos(_CIRCLE), RINGS[:, None] * np.sin(_CIRCLE)], -1)
_STEPS = np.radians(np.arange(0, 360, 2))
_TURNS = np.exp(1j * np.outer(np.arange(1, HARMONICS + 1), _STEPS)).astype(np.complex64)


@dataclass(frozen=True, slots=True)
class Outline:
    frame: NDArray[np.float64]  # 3 x 3, from a round standard leaf to this photo
    waves: NDArray[np.complex64]  # the leaf's pattern around each ring


def find_outline(pixels: Pixels, shade: NDArray[np.float32]) -> Outline | None:
    colours = pixels.astype(np.float32)
    ground = np.median(_border(colours)[::4], axis=0)
    # Shadows change the ground's brightness, so a change of hue counts for more.
    along = ground / (np.linalg.norm(ground) + 1e-6)
    weights = 2 * np.eye(3) - 1.5 * np.outer(along, along)
    apart = cv2.transform(colours, np.column_stack([weights, -weights @ ground]))
    distance = cv2.convertScaleAbs(cv2.sqrt(cv2.transform(apart * apart, np.ones((1, 3)))))
    _, mask = cv2.threshold(distance, 0, 1, cv2.THRESH_OTSU)
    if _border(mask).mean() > 0.15 or mask.mean() < 0.02:
        return None
    shapes, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    moments = cv2.moments(max(shapes, key=cv2.contourArea))
    if moments["m00"] < 0.02 * mask.size:
        return None
    spread = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    frame = np.eye(3)
    frame[:2, :2] = np.linalg.cholesky(spread / moments["m00"] + 0.1 * np.eye(2))
    frame[:2, 2] = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    points = (_GRID @ frame[:2, :2].T + frame[:2, 2]).astype(np.float32)
    rings = cv2.remap(
        cv2.GaussianBlur(shade, (0, 0), 0.8),
        points[..., 0],
        points[..., 1],
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    waves = np.fft.rfft(rings)[:, 1 : HARMONICS + 1] * np.arange(1, HARMONICS + 1) ** 0.8
    waves /= np.linalg.norm(waves, axis=1, keepdims=True) + 1e-6
    return Outline(frame, waves.astype(np.complex64))


def _border(image: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def align_by_outline(
    outlines: Sequence[Outline | None], most: int
) -> Iterator[tuple[int, int, NDArray[np.float32]]]:
    """For each photo, the few others whose leaf has the most similar pattern, and the map onto each."""
    leaves = [(photo, each) for photo, each in enumerate(outlines) if each]
    if len(leaves) < 2:
        return
    sizes = np.stack([np.abs(each.waves).ravel() for _, each in leaves])  # the same at any turn
    sizes -= sizes.mean(0)
    shortlists = nearest(unit_bytes(sizes), np.arange(len(leaves)), SHORTLIST)
    for (photo, mine), shortlist in zip(leaves, shortlists, strict=True):
        others = [leaves[each] for each in shortlist if each >= 0]
        if not others:
            continue
        theirs = np.stack([each.waves for _, each in others])
        products = np.stack([(theirs * mine.waves.conj()).sum(1), (theirs * mine.waves).sum(1)], 1)
        fits = (products @ _TURNS).real.reshape(len(others), -1) / len(RINGS)
        for best in np.argsort(-fits.max(1), kind="stable")[:most]:
            mirrored, step = divmod(int(fits[best].argmax()), len(_STEPS))
            cos, sin, side = np.cos(_STEPS[step]), np.sin(_STEPS[step]), -1 if mirrored else 1
            turn = np.array([[cos, -sin * side, 0], [sin, cos * side, 0], [0, 0, 1]])
            other, outline = others[best]
            yield photo, other, (outline.frame @ turn @ np.linalg.inv(mine.frame))[:2].astype(np.float32)
