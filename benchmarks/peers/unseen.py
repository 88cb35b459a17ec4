"""Degradations that edgeleaf never trains on or judges by. Keep them out of the compiler."""

import numpy as np
from PIL import Image, ImageDraw

from edgeleaf_export.data.augmentations import Degradation, Random


def perspective(image: Image.Image, random: Random) -> Image.Image:
    """Seen at a slant: each corner moves inwards by up to a fifth of each side."""
    corners = np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
    moved = np.abs(corners - random.uniform(0, 0.2, (4, 2))) * image.size
    return image.transform(
        image.size, Image.Transform.QUAD, moved.ravel().tolist(), Image.Resampling.BILINEAR
    )


def vignette(image: Image.Image, random: Random) -> Image.Image:
    """The corners lose 30 to 60% of their light."""
    x, y = np.meshgrid(np.linspace(-1, 1, image.width), np.linspace(-1, 1, image.height))
    light = 1 - random.uniform(0.3, 0.6) * (x**2 + y**2) / 2
    return Image.fromarray((np.asarray(image) * light[..., None]).astype(np.uint8))


def haze(image: Image.Image, random: Random) -> Image.Image:
    """A smeared lens: a pale veil of 15 to 40%."""
    return Image.blend(image, Image.new("RGB", image.size, (225, 230, 235)), random.uniform(0.15, 0.4))


def occlusion(image: Image.Image, random: Random) -> Image.Image:
    """A fingertip: an oval of 20 to 35% of each side, anywhere."""
    shares = random.uniform(0.2, 0.35, 2)
    corner = random.uniform(0, 1 - shares)
    box = np.array([corner, corner + shares]) * image.size
    skin = np.array([224, 172, 140]) * random.uniform(0.35, 1)
    covered = image.copy()
    ImageDraw.Draw(covered).ellipse(box.ravel().tolist(), tuple(skin.astype(int).tolist()))
    return covered


def pixelation(image: Image.Image, random: Random) -> Image.Image:
    """Digital zoom: 80 to 140 square pixels across the shorter side."""
    scale = random.uniform(80, 140) / min(image.size)
    small = image.resize((round(image.width * scale), round(image.height * scale)), Image.Resampling.BOX)
    return small.resize(image.size, Image.Resampling.NEAREST)


def glare(image: Image.Image, random: Random) -> Image.Image:
    """Sun on a wet leaf: a soft white spot, 50 to 90% opaque at its centre, anywhere."""
    x, y = np.meshgrid(np.linspace(0, 1, image.width), np.linspace(0, 1, image.height))
    across, down = random.uniform(0, 1, 2)
    spot = np.exp(-((x - across) ** 2 + (y - down) ** 2) / (2 * random.uniform(0.08, 0.16) ** 2))
    mask = Image.fromarray((255 * random.uniform(0.5, 0.9) * spot).astype(np.uint8))
    return Image.composite(Image.new("RGB", image.size, "white"), image, mask)


UNSEEN: dict[str, Degradation] = {
    "perspective": perspective,
    "vignette": vignette,
    "haze": haze,
    "occlusion": occlusion,
    "pixelation": pixelation,
    "glare": glare,
}
