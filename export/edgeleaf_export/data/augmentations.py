"""What a field, or training, does to a photo. Sizes are shares of its side, so any resolution will do."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageEnhance, ImageFilter
from scipy.spatial.transform import Rotation

from edgeleaf_export.ir import Array

Random = np.random.Generator
Degradation = Callable[[Image.Image, Random], Image.Image]

SIDE = 224  # the side at which the pixel counts below hold
LEVELS = np.arange(256) / 255
NOISE_CHANCE, MOST_NOISE, MOST_SPECKS = 0.5, 8.0, 0.005


def _curves(image: Image.Image, curves: Array) -> Image.Image:
    table = np.clip(np.broadcast_to(curves, (3, 256)) * 255 + 0.5, 0, 255).astype(np.uint8)
    return image.point(table.ravel().tolist())


def _pixels(values: Array) -> Image.Image:
    return Image.fromarray(np.clip(values, 0, 255).astype(np.uint8))


def _either_way(random: Random, low: float, high: float) -> float:
    return random.uniform(low, high) * (1 if random.random() < 0.5 else -1)


def colour_cast(image: Image.Image, random: Random) -> Image.Image:
    return _curves(image, LEVELS * random.uniform(0.8, 1.2, (3, 1)))


def exposure(image: Image.Image, random: Random) -> Image.Image:
    return _curves(
        image, (LEVELS * np.exp(_either_way(random, 0.1, 0.45))) ** np.exp(random.uniform(-0.25, 0.25))
    )


def contrast(image: Image.Image, random: Random) -> Image.Image:
    pivot = random.uniform(0.35, 0.7)
    return _curves(image, pivot + (LEVELS - pivot) * random.uniform(0.55, 1.35))


def saturation(image: Image.Image, random: Random) -> Image.Image:
    return ImageEnhance.Color(image).enhance(1 + _either_way(random, 0.1, 0.55))


def hue(image: Image.Image, random: Random) -> Image.Image:
    """Another camera's rendering: colours turned by up to 17 degrees about the greys."""
    turn = Rotation.from_rotvec(np.full(3, np.radians(_either_way(random, 4, 17)) / 3**0.5)).as_matrix()
    return image.convert("RGB", tuple(np.column_stack([turn, np.zeros(3)]).ravel().tolist()))


def shadow(image: Image.Image, random: Random) -> Image.Image:
    cells = int(random.integers(2, 6))
    light = Image.fromarray(random.uniform(110, 255, (cells, cells)).astype(np.uint8))
    return Image.composite(
        image, Image.new("RGB", image.size), light.resize(image.size, Image.Resampling.BICUBIC)
    )


def blur(image: Image.Image, random: Random) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(random.uniform(0.4, 1.8) * min(image.size) / SIDE))


def shake(image: Image.Image, random: Random) -> Image.Image:
    reach = random.uniform(1, 3.5) * min(image.size) / SIDE
    return image.filter(ImageFilter.BoxBlur((reach, 0) if random.random() < 0.5 else (0, reach)))


def noise(image: Image.Image, random: Random) -> Image.Image:
    pixels = np.asarray(image)
    depth = random.uniform(3, 14) * min(min(image.size) / SIDE, 1)  # shrinking a photo averages noise away
    return _pixels(pixels + depth * random.standard_normal(pixels.shape, np.float32))


def recompression(image: Image.Image, random: Random) -> Image.Image:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=int(random.integers(20, 75)))
    return Image.open(file).convert("RGB")


def rotation(image: Image.Image, random: Random) -> Image.Image:
    """Any angle, with the corners filled by the photo's mirror image."""
    width, height = image.size
    margin = max(width, height) * 3 // 4 - min(width, height) // 2
    wide = Image.fromarray(np.pad(np.asarray(image), ((margin, margin), (margin, margin), (0, 0)), "reflect"))
    angle = random.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    origin = np.array(wide.size) / 2 - turn @ np.array(image.size) / 2
    matrix = np.column_stack([turn, origin]).ravel().tolist()
    return wide.transform(image.size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)


def crop(image: Image.Image, random: Random, least: float, size: tuple[int, int]) -> Image.Image:
    """A random part of the photo, each side at least the share `least` of the whole, resized."""
    shares = np.minimum(random.uniform(least, 1) * random.uniform(1, 1.15, 2), 1)
    left, top = random.uniform(0, 1 - shares) * image.size
    right, bottom = np.minimum((left, top) + shares * image.size, image.size)
    return image.resize(size, Image.Resampling.BILINEAR, (left, top, right, bottom))


def framing(image: Image.Image, random: Random) -> Image.Image:
    return crop(image, random, 0.65, image.size)


# In the order that a photo meets them: handling, light, optics, sensor, storage.
FIELD: dict[str, Degradation] = {
    "framing": framing,
    "rotation": rotation,
    "shadow": shadow,
    "colour cast": colour_cast,
    "exposure": exposure,
    "contrast": contrast,
    "saturation": saturation,
    "hue": hue,
    "blur": blur,
    "shake": shake,
    "noise": noise,
    "recompression": recompression,
}


def retake(image: Image.Image, random: Random) -> Image.Image:
    """Much the same photo: mirrored half the time, and framed a little differently."""
    mirrored = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if random.random() < 0.5 else image
    return crop(mirrored, random, 0.88, image.size)


def augment(image: Image.Image, random: Random, size: tuple[int, int]) -> Image.Image:
    """A training view: turned, cropped and resized, then through a few of the field's effects."""
    image = crop(image, random, 0.65 if random.random() < 0.5 else 0.9, size)
    turn = int(random.integers(8 if size[0] == size[1] else 2))
    image = image.transpose(Image.Transpose(turn - 1)) if turn else image
    return field_effects(image, random, float(random.choice([0.03, 0.15, 0.3])))


def field_effects(image: Image.Image, random: Random, chance: float, still: bool = False) -> Image.Image:
    """Each of the field's effects but framing, with this chance. A `still` photo is not rotated either."""
    for degrade in FIELD.values():
        if degrade is not framing and not (still and degrade is rotation) and random.random() < chance:
            image = degrade(image, random)
    return image


def turns(image: Image.Image, random: Random) -> Image.Image:
    """Mild, for a head on a frozen backbone: a leaf has no right way up."""
    return retake(image.rotate(90 * int(random.integers(4)), expand=True), random)


@dataclass(frozen=True)
class Warp:
    """A random affine transform, as the papers augment. Each figure is the most, either way."""

    name: str  # for a model's provenance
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
