"""The ways in which models are commonly fed."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edgeleaf_export.ir import Array
from edgeleaf_runtime.manifest import Resize


@dataclass(frozen=True)
class Scale:
    """value = (pixel - mean) / deviation, with one number or three, in the model's channel order."""

    name: str  # empty for a user's own numbers
    mean: tuple[float, ...]
    deviation: tuple[float, ...]
    channels: str = "rgb"  # the order that it usually goes with

    def __str__(self) -> str:
        mean, deviation = (",".join(f"{each:g}" for each in part) for part in (self.mean, self.deviation))
        return f"--scale {self.name}" if self.name else f"--mean {mean} --std {deviation}"


@dataclass(frozen=True)
class Fit:
    name: str
    share: float = 1.0

    def __str__(self) -> str:
        return self.name if self.share == 1 else f"{self.name}:{self.share:g}"


RAW = Scale("0-255", (0,), (1,))
UNIT = Scale("0-1", (0,), (255,))
SIGNED = Scale("-1..1", (127.5,), (127.5,))
IMAGENET = Scale("imagenet", (123.675, 116.28, 103.53), (58.395, 57.12, 57.375))
CAFFE = Scale("caffe", (103.939, 116.779, 123.68), (1,), "bgr")
SCALES = {scale.name: scale for scale in (UNIT, RAW, SIGNED, IMAGENET, CAFFE)}
CHANNELS = ("rgb", "bgr")
# What is tried where nothing is stated. The first of each is kept unless another does better.
COMMON_FILTERS = ("bilinear", "nearest", "linear", "bicubic")
COMMON_FITS = (Fit("squash"), Fit("crop", 0.875), Fit("crop"))
ASPECTS = ("scale", "channels", "filter", "fit")


@dataclass(frozen=True)
class Preprocessing:
    scale: Scale
    channels: str
    filter: str = COMMON_FILTERS[0]
    fit: Fit = COMMON_FITS[0]

    def resize(self, size: Resize) -> Resize:
        return replace(size, filter=self.filter, fit=self.fit.name, share=self.fit.share)

    def arithmetic(self) -> tuple[Array, Array]:
        """The model takes pixel * first + second."""
        mean, deviation = (np.broadcast_to(part, 3) for part in (self.scale.mean, self.scale.deviation))
        if self.scale == CAFFE and self.channels == "rgb":  # as TF-Slim has it: each mean keeps its colour
            mean = mean[::-1]
        return (1 / deviation).astype(np.float32), (-mean / deviation).astype(np.float32)

    def options(self, aspects: tuple[str, ...] = ASPECTS) -> str:
        """As a user would state it."""
        return " ".join(
            str(self.scale) if aspect == "scale" else f"--{aspect} {getattr(self, aspect)}"
            for aspect in aspects
        )

    def unlike(self, other: Preprocessing) -> tuple[str, ...]:
        return tuple(aspect for aspect in ASPECTS if getattr(self, aspect) != getattr(other, aspect))

    def to_dict(self) -> dict[str, Any]:
        scale, shift = (part.astype(float) for part in self.arithmetic())
        return {
            "scale": self.scale.name or "custom",
            "mean": (-shift / scale + 0.0).round(4).tolist(),
            "std": (1 / scale).round(4).tolist(),
            "channels": self.channels,
            "filter": self.filter,
            "fit": self.fit.name,
            "share": self.fit.share,
        }
