"""Small photo sets, drawn in code."""

import io
import zipfile
import zlib

import numpy as np
from PIL import Image, ImageDraw


def scene(seed, side=64):
    """A different field of blotches for each seed."""
    random = np.random.default_rng(seed)
    image = Image.new("RGB", (side, side), (70, 120, 60))
    draw = ImageDraw.Draw(image)
    for x, y, radius in random.uniform((0, 0, 0.01), (1, 1, 0.05), (250, 3)) * side:
        colour = tuple(random.integers(30, 220, 3).tolist())
        draw.ellipse((x - radius, y - radius, x + radius, y + radius), fill=colour)
    return image


def jpeg(image, **options):
    file = io.BytesIO()
    image.save(file, "JPEG", **options)
    return file.getvalue()


def photos_in(*folders, each=4):
    names = [f"{folder}/{number}.jpg" for folder in folders for number in range(each)]
    return {name: jpeg(scene(zlib.crc32(name.encode()))) for name in names}


def write_folder(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).mkdir() if name.endswith("/") else (root / name).write_bytes(data)
    return root


def write_zip(root, files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(root.with_suffix(".zip"), "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return root.with_suffix(".zip")


def contents(photo_set):
    splits = photo_set.train, photo_set.val, photo_set.test
    return [{(photo.label, photo.read()) for photo in photos} for photos in splits]


def sizes(photo_set):
    return len(photo_set.train), len(photo_set.val), len(photo_set.test)
