"""Synthetic images of no leaf. They only test a model: nothing is fitted on them."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw

from edgeleaf_export.data.augmentations import Random
from edgeleaf_export.ir import Array


def _colour(random: Random) -> tuple[int, ...]:
    """As muted as things mostly are."""
    grey = random.uniform(30, 230)
    return tuple(np.clip(grey + random.normal(0, random.uniform(10, 60), 3), 0, 255).astype(int).tolist())


def _clouds(random: Random, size: tuple[int, int]) -> Array:
    """Mottling at every scale, around 1."""
    grids = (random.normal(0, random.uniform(0, 0.15), (cells, cells)) for cells in (3, 8, 24, 64))
    layers = [
        Image.fromarray(each.astype(np.float32)).resize(size, Image.Resampling.BICUBIC) for each in grids
    ]
    return np.asarray(1 + np.sum(np.asarray(layers), axis=0)[..., None])


def _heap(photo: Array, random: Random) -> Array:
    """Round things of much the same colour, as fruit in a crate is."""
    image, colour = Image.fromarray(photo), np.array(_colour(random))
    draw, radius = ImageDraw.Draw(image), random.uniform(0.06, 0.2) * min(image.size)
    draw.rectangle((0, 0, *image.size), _colour(random))
    for centre in random.uniform(0, image.size, (random.integers(8, 60), 2)):
        for share, light in ((1, 0.5), (0.9, 0.8), (0.7, 1), (0.3, 1.2)):
            draw.circle((*centre,), share * radius, (*np.minimum(light * colour, 255).astype(int).tolist(),))
    return np.asarray(image * _clouds(random, image.size))


def _boxes(photo: Array, random: Random) -> Array:
    """Straight edges and print, as in a room."""
    image = Image.new("RGB", photo.shape[1::-1], _colour(random))
    draw = ImageDraw.Draw(image)
    for _ in range(random.integers(4, 24)):
        corners = np.sort(random.uniform(-0.2, 1.2, (2, 2)), axis=0) * image.size
        draw.rectangle(corners.ravel().tolist(), _colour(random))
        draw.text((*corners[0],), str(random.integers(10**6)), _colour(random))
    return np.asarray(image * _clouds(random, image.size))


def _ground(photo: Array, random: Random) -> Array:
    """A bare surface, such as soil or a wall."""
    return np.asarray(_colour(random) * _clouds(random, photo.shape[1::-1]))


def _scrambled(photo: Array, random: Random) -> Array:
    """A leaf's own colours and grain, in small squares at random places."""
    side = max(min(photo.shape[:2]) // 12, 1)
    rows, columns = np.indices(photo.shape[:2])
    cell = rows // side * photo.shape[1] + columns // side
    moves = random.integers(0, photo.shape[:2], (cell.max() + 1, 2))[cell]
    return np.asarray(photo[(rows + moves[..., 0]) % len(photo), (columns + moves[..., 1]) % photo.shape[1]])


def _recoloured(photo: Array, random: Random) -> Array:
    """A leaf's shape, in colours that none has."""
    return 255 - photo if random.random() < 0.5 else photo[..., [0, 2, 1]]


KINDS: tuple[Callable[[Array, Random], Array], ...] = (_heap, _boxes, _ground, _scrambled, _recoloured)


def make_outliers(photos: Array, seed: int = 0) -> Array:
    """One picture for each of the photos and of its size, of each kind in turn."""
    random = np.random.default_rng(seed)
    made = [KINDS[number % len(KINDS)](photo, random) for number, photo in enumerate(photos)]
    return np.stack([np.clip(each, 0, 255).astype(np.uint8) for each in made])


def blank_frames(shape: tuple[int, int, int], seed: int = 0) -> dict[str, Array]:
    """What a covered, dazzled or broken camera gives."""
    random = np.random.default_rng(seed)
    grain = random.normal(0, 2, shape)
    frames = {
        "black": np.zeros(shape),
        "nearly black": 6 + grain,
        "white": np.full(shape, 255),
        "nearly white": 250 + grain,
        "grey": np.full(shape, 128),
        "noise": random.integers(0, 256, shape),
        "grey noise": random.integers(0, 256, shape[:2]).repeat(3).reshape(shape),
        "soft noise": random.normal(128, 30, shape),
    }
    return {name: np.clip(frame, 0, 255).astype(np.uint8) for name, frame in frames.items()}
