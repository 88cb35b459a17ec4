"""Leaves drawn from polygons, veins and spots: calibration with no photo, and samples that leak none."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from edgeleaf_export.ir import Array

SIDE = 320
GREENS = ((60, 120, 40), (30, 70, 30), (130, 170, 60), (150, 140, 60), (110, 80, 45), (90, 160, 110))
SPOTS = ((25, 20, 15), (110, 60, 25), (210, 190, 70), (225, 225, 215), (160, 90, 40))
GROUNDS = ((235, 235, 235), (190, 195, 205), (120, 90, 65), (50, 75, 40), (25, 25, 25), (200, 180, 150))


def draw_leaves(count: int, seed: int) -> list[Image.Image]:
    random = np.random.default_rng(seed)
    return [_scene(random) for _ in range(count)]


def _colour(random: np.random.Generator, palette: tuple[tuple[int, int, int], ...]) -> Array:
    return np.asarray(random.choice(palette) * random.uniform(0.75, 1.25) + random.normal(0, 10, 3))


def _ink(colour: Array) -> tuple[int, ...]:
    return tuple(np.clip(colour, 0, 255).astype(int).tolist())


def _scene(random: np.random.Generator) -> Image.Image:
    image = Image.new("RGB", (SIDE, SIDE), _ink(_colour(random, GROUNDS)))
    draw = ImageDraw.Draw(image)
    for _ in range(random.choice([0, 0, 3, 12])):  # foliage behind the subject
        _leaf(draw, random, random.uniform(0, SIDE, 2), random.uniform(0.1, 0.35) * SIDE)
    _leaf(draw, random, random.normal(SIDE / 2, SIDE / 20, 2), random.uniform(0.35, 0.6) * SIDE)
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(random.uniform(0.2, 1.2))), np.float32)
    for cells, depth in ((3, 0.15), (24, 0.06), (SIDE // 2, 0.06)):  # shade, mottling and grain
        noise = Image.fromarray(random.normal(1, random.uniform(0, depth), (cells, cells)).astype(np.float32))
        pixels = pixels * np.asarray(noise.resize((SIDE, SIDE), Image.Resampling.BICUBIC))[..., None]
    return Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8))


def _leaf(draw: ImageDraw.ImageDraw, random: np.random.Generator, centre: Array, length: float) -> None:
    turn, breadth = np.exp(1j * random.uniform(0, 2 * np.pi)), random.uniform(0.2, 0.7)

    def points(along: Array, across: Array) -> list[tuple[float, float]]:
        """`along` runs from -1 at the stalk to 1 at the tip, and `across` from one edge to the other."""
        placed = complex(*centre) + length * turn * (along + 1j * across * breadth * (1 - along**2) ** 0.8)
        return [(float(point.real), float(point.imag)) for point in placed]

    along, blade = np.linspace(-1, 1, 40), _colour(random, GREENS)
    edge = np.concatenate([np.ones(40), -np.ones(40)]) * random.normal(1, random.uniform(0, 0.05), 80)
    draw.polygon(points(np.concatenate([along, along[::-1]]), edge), _ink(blade))
    vein = _ink(blade * random.uniform(0.6, 1.7))
    draw.line(points(along, 0 * along), vein, int(random.integers(1, 5)))
    for start in np.linspace(-0.9, 0.7, random.integers(5, 18)):
        for side in (-0.95, 0.95):
            draw.line(points(np.array([start, start + 0.2]), np.array([0, side])), vein)
    spot, size = _colour(random, SPOTS), random.uniform(0.005, 0.05) * length
    count = random.choice([0, 6, 30, 120])
    for place in points(random.uniform(-0.9, 0.9, count), random.uniform(-0.9, 0.9, count)):
        halo = _ink((spot + _colour(random, SPOTS)) / 2)
        draw.circle(place, size * random.uniform(0.4, 1.8), _ink(spot + random.normal(0, 8, 3)), halo)
