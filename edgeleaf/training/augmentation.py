"""Altered views of training photos."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from edgeleaf.photos import Photo
from edgeleaf_export import Array
from edgeleaf_export.data.augmentations import Random, augment, retake
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.photo import prepare

NOISE_CHANCE, MOST_NOISE, MOST_SPECKS = 0.5, 8.0, 0.005


@dataclass(frozen=True)
class Warp:
    """The papers' augmentation. Each figure is the most, either way."""

    degrees: float = 25
    shift: float = 0.15
    zoom: float = 0.2
    shear: float = 0.0
    upside_down: bool = True
    noise: bool = False

    def __call__(self, pixels: Array, random: Random) -> Array:
        size = pixels.shape[1::-1]
        angle, shear, zoom = random.uniform(-1, 1, 3) * (np.radians(self.degrees), self.shear, self.zoom)
        flips = np.where(random.random(2) < (0.5, 0.5 * self.upside_down), -1, 1)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear = (1 + zoom) * turn @ np.array([[1, shear], [0, 1]]) * flips
        centre = (np.array(size) - 1) / 2
        origin = centre - linear @ centre + random.uniform(-1, 1, 2) * self.shift * size
        moved = cv2.warpAffine(pixels, np.column_stack([linear, origin]), size, borderMode=cv2.BORDER_REFLECT)
        return _noisy(moved, random) if self.noise else moved


def _noisy(pixels: Array, random: Random) -> Array:
    if random.random() < NOISE_CHANCE:
        grain = random.uniform(0, MOST_NOISE) * random.standard_normal(pixels.shape, np.float32)
        pixels = np.clip(pixels + grain + 0.5, 0, 255).astype(np.uint8)
    if random.random() < NOISE_CHANCE:
        specks = random.random(pixels.shape[:2]) < random.uniform(0, MOST_SPECKS)
        pixels[specks] = random.choice([0, 255], (specks.sum(), 1))
    return pixels


def _field(pixels: Array, random: Random) -> Array:
    image = Image.fromarray(pixels)
    return np.asarray(augment(image, random, image.size))


def _turned(pixels: Array, random: Random) -> Array:
    """Mild, for a head on a frozen backbone: a leaf has no right way up."""
    return np.asarray(retake(Image.fromarray(np.rot90(pixels, int(random.integers(4)))), random))


AUGMENTATIONS: dict[str, Callable[[Array, Random], Array]] = {
    "field": _field,
    "turns": _turned,
    "densenet201plus": Warp(zoom=0),
    "e-densenet201": Warp(shear=0.2, upside_down=False),
    "plantcity": Warp(noise=True),
}


@dataclass(frozen=True)
class View:
    """A photo as it is, or one numbered copy of it under an augmentation."""

    photo: Photo
    augmentation: str | None = None
    number: int = 0

    def pixels(self, size: Resize) -> Array:
        data = self.photo.read()
        pixels = prepare(data, size, self.photo.name)
        if self.augmentation is None:
            return pixels
        # Seeded by the photo's bytes, so that the copy is the same in every split and folder.
        return AUGMENTATIONS[self.augmentation](
            pixels, np.random.default_rng([zlib.crc32(data), self.number])
        )
