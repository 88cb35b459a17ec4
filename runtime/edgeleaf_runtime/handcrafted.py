"""A-DADensenet's steps outside its network: cut out the leaf, then measure its colour, shape and texture.

Packages rely on these exact numbers, so a change here needs a new package format.
"""

from __future__ import annotations

import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgeleaf_runtime.errors import InputError

Pixels = NDArray[np.uint8]

NEUTRAL = 128  # the threshold that cuts each photo at its own level
HISTOGRAMS = {"hue": (16, 180), "saturation": (8, 256), "value": (8, 256)}  # bins, and OpenCV's range
SHAPE = ("area", "shape factor", "roundness", "solidity", "extent", "aspect")
TEXTURE = ("contrast", "dissimilarity", "homogeneity", "energy", "correlation", "entropy")
NAMES = (
    *(f"{name} {index}" for name, (bins, _) in HISTOGRAMS.items() for index in range(bins)),
    *SHAPE,
    *TEXTURE,
)
LEVELS = 32  # of grey in the co-occurrence matrix
ROUGHEST = 8  # levels between neighbours that count as a contrast of 1


def _opencv() -> Any:
    try:
        return importlib.import_module("cv2")
    except ImportError as error:
        raise InputError(
            "This model segments and measures each leaf, which needs OpenCV (the runtime's handmade extra). "
            "Run: pip install opencv-python-headless"
        ) from error


def enhance(pixels: Pixels) -> tuple[Pixels, Pixels]:
    """The photo after a median filter and CLAHE, and the grey map that a threshold cuts.

    The map is smoothed, and shifted so that the grey along the photo's edges lies at NEUTRAL.
    """
    cv2 = _opencv()
    planes = cv2.cvtColor(cv2.medianBlur(np.ascontiguousarray(pixels), 3), cv2.COLOR_RGB2YCrCb)
    # A CLAHE object holds buffers, so threads cannot share one.
    planes[..., 0] = cv2.createCLAHE(2.0, (4, 4)).apply(planes[..., 0])
    grey = cv2.blur(planes[..., 0], (5, 5))
    # Integers, so that every processor finds the same level. Squares let an outline outweigh faint texture.
    edges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, None).astype(np.int64) ** 2 + 1
    level = int((edges * grey).sum() // edges.sum())
    shifted = (np.arange(256) - level + NEUTRAL).clip(0, 255).astype(np.uint8)
    return cv2.cvtColor(planes, cv2.COLOR_YCrCb2RGB), cv2.LUT(grey, shifted)


def segment(pixels: Pixels, threshold: int) -> Pixels:
    """The enhanced leaf on black. No pixel of the leaf itself is black."""
    cv2 = _opencv()
    enhanced, grey = enhance(pixels)
    dark = grey <= threshold
    border = np.concatenate([dark[0], dark[-1], dark[:, 0], dark[:, -1]])
    # The leaf is the dark side, unless that gathers at the border. A photo with one side only is all leaf.
    leaf = dark if dark.any() and border.mean() <= max(0.5, dark.mean()) else ~dark
    mask = cv2.drawContours(np.zeros_like(grey), _outlines(leaf), -1, 255, cv2.FILLED)  # keeps pale lesions
    result: Pixels = cv2.copyTo(np.maximum(enhanced, 1), mask)
    return result


def handcrafted_features(pixels: Pixels) -> NDArray[np.float32]:
    """The features in NAMES, each from 0 to 1, of a photo that `segment` gave."""
    cv2 = _opencv()
    pixels = np.ascontiguousarray(pixels)
    hsv = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV)
    leaf = hsv[..., 2] > 0
    area = np.count_nonzero(leaf)
    if not area:
        return np.zeros(len(NAMES), np.float32)
    colours = [
        cv2.calcHist([hsv], [channel], leaf.view(np.uint8), [bins], [0, top]).ravel() / area
        for channel, (bins, top) in enumerate(HISTOGRAMS.values())
    ]
    texture = _texture(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), leaf)
    result: NDArray[np.float32] = np.concatenate([*colours, _shape(leaf), texture], dtype=np.float32)
    return result.clip(0, 1)


def _outlines(mask: NDArray[np.bool_]) -> Any:
    cv2 = _opencv()
    return cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]


def _shape(leaf: NDArray[np.bool_]) -> list[float]:
    """The leaf's share of the photo, then ratios of its largest outline."""
    cv2 = _opencv()
    outline = max(_outlines(leaf), key=cv2.contourArea)
    area, share = cv2.contourArea(outline), np.count_nonzero(leaf) / leaf.size
    if not area:
        return [share] + [0.0] * (len(SHAPE) - 1)
    short, long = sorted(cv2.minAreaRect(outline)[1])
    return [
        share,
        area / (2 * cv2.minEnclosingCircle(outline)[1]) ** 2,
        4 * np.pi * area / cv2.arcLength(outline, True) ** 2,
        area / cv2.contourArea(cv2.convexHull(outline)),
        area / (short * long),
        short / long,
    ]


def _texture(grey: Pixels, leaf: NDArray[np.bool_]) -> list[float]:
    """Statistics of the symmetric co-occurrence matrix of neighbours in four directions, within the leaf."""
    side = LEVELS + 1  # the background has a level of its own, which is then dropped
    levels = np.where(leaf, grey // (256 // LEVELS), LEVELS).astype(np.intp)
    rows = levels * side
    pairs = (
        rows[:, :-1] + levels[:, 1:],
        rows[:-1] + levels[1:],
        rows[:-1, :-1] + levels[1:, 1:],
        rows[:-1, 1:] + levels[1:, :-1],
    )
    tallies = np.sum([np.bincount(pair.ravel(), minlength=side * side) for pair in pairs], axis=0)
    counts = tallies.reshape(side, side)[:-1, :-1]
    if not counts.any():
        return [0.0] * len(TEXTURE)
    shares = (counts + counts.T) / (2 * counts.sum())
    first, second = np.indices(shares.shape)
    gap, seen = np.abs(first - second), shares[shares > 0]
    contrast = (shares * gap**2).sum()
    variance = (shares * (first - (shares * first).sum()) ** 2).sum()
    correlation = 1 - contrast / (2 * variance) if contrast else 1.0
    return [
        contrast**0.5 / ROUGHEST,
        (shares * gap).sum() / ROUGHEST,
        (shares / (1 + gap**2)).sum(),
        (seen**2).sum() ** 0.5,
        (1 + correlation) / 2,
        -(seen * np.log(seen)).sum() / np.log(shares.size),
    ]
