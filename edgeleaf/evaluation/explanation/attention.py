"""Heat maps on the part of the photo that a model sees, and how two of them differ."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from edgeleaf.photos.streaming import own_proportions
from edgeleaf_export import Array
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.photo import decode, resize

SIDE = 320


@dataclass(frozen=True)
class Attention:
    """One model's prediction and heat map."""

    role: str  # model, reference or package
    runs_as: str
    answer: str
    confidence: float
    reason: str | None  # why a package is unsure of the answer
    probability: float  # of the class that is explained
    peak: tuple[float, float] | None  # x and y from 0 to 1, in the frame; None if nothing stands out
    heat: Array = field(repr=False, compare=False)  # 0 to 1, of the frame's height and width


def frame_of(photo: bytes, size: Resize, name: str) -> Array:
    """What a model with this input sees of the photo, neither stretched nor enhanced."""
    image = decode(photo, Resize(SIDE, SIDE), name)
    if size.fit == "squash":
        return resize(image, own_proportions(image, SIDE))
    height, width = (
        max(1, SIDE * side // max(size.height, size.width)) for side in (size.height, size.width)
    )
    return resize(image, replace(size, height=height, width=width, filter="bilinear", threshold=None))


def heat_over(frame: Array, maps: Sequence[Array]) -> Array:
    """The maps' evidence for the class, added up at the frame's size and stretched from 0 to 1."""
    images = (Image.fromarray(np.maximum(each, 0).astype(np.float32)) for each in maps)
    size = frame.shape[1], frame.shape[0]
    heat: Array = np.sum([np.asarray(each.resize(size, Image.Resampling.BILINEAR)) for each in images], 0)
    span = heat.max() - heat.min()
    return (heat - heat.min()) / span if span > 1e-5 * heat.max() else np.zeros_like(heat)


def peak_of(heat: Array) -> tuple[float, float] | None:
    if not heat.any():
        return None
    hottest = np.argwhere(heat == heat.max())  # a whole segment, for LIME
    row, column = (hottest.mean(0) + 0.5) / heat.shape
    return float(column), float(row)


def moved(before: Array, after: Array) -> float | None:
    """The percentage of the heat that lies elsewhere: the total variation between the two maps."""
    if not (before.any() and after.any()):
        return None
    return 50 * float(np.abs(before / before.sum() - after / after.sum()).sum())
