"""Photos and packages for the JVM tests, with the pixels that Python makes of each photo."""

import io
import zipfile
from dataclasses import replace

import numpy as np
from PIL import Image, ImageCms

from edgeleaf_export.graph import INPUT, Graph, Layer, affine
from edgeleaf_export.writers.metadata import standalone_tflite
from edgeleaf_runtime.manifest import Manifest, Resize
from edgeleaf_runtime.photo import prepare

SHAPES = {
    "4x3": (640, 480),
    "16x9": (1920, 1080),
    "odd": (1403, 1001),
    "upscaled": (60, 45),
    "12MP": (4032, 3024),
}
TARGETS = (Resize(224, 224), Resize(96, 128))
LABELS = ("<b>Rust</b> 100%s", "Healthy", "Mildiú")
COLOURS = {"red": (200, 60, 40), "green": (60, 190, 90), "grey": (120, 124, 122)}


def colour_model(**changes):
    """Red, green and blue are its three classes, so a test can choose the answer."""
    layers = (
        Layer(INPUT, "input"),
        Layer("mean", "mean", (INPUT,)),
        affine("logits", "mean", [0.02] * 3, [0] * 3),
    )
    manifest = Manifest("colours", LABELS, Resize(24, 32), Resize(24, 32), "float32")
    return standalone_tflite(Graph(Resize(24, 32), layers), replace(manifest, **changes))


def write_packages(folder):
    other = colour_model(name="other", labels=("Rot", "Sound", "Mould"))
    flipped = bytearray(other)
    flipped[200] ^= 1
    files = {
        "other.tflite": other,
        "newer.tflite": colour_model(format_version=2),
        "damaged-bit.tflite": flipped,
        "damaged-short.tflite": other[:-30],
        "damaged-empty.tflite": b"",
        "damaged-labels.tflite": colour_model(labels=("One", "Two")),
        "damaged-size.tflite": colour_model(input=Resize(32, 24)),
        "damaged-text.tflite": b"not a package at all",
    }
    for name, data in files.items():
        (folder / name).write_bytes(data)
    for name, members in {"other.zip": ["p/", "p/reference/"], "damaged-two.zip": ["a/", "b/"]}.items():
        with zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED) as archive:
            for member in members:
                archive.writestr(f"{member}model.tflite", other)


def write_photos(folder):
    for name, colour in COLOURS.items():
        Image.new("RGB", (400, 300), colour).save(folder / f"{name}.png")
    (folder / "unreadable-text.jpg").write_text("not a photo")
    (folder / "unreadable-half.jpg").write_bytes(_encoded(texture(640, 480), "JPEG")[:30_000])
    (folder / "resize").mkdir()
    for name, data in _photos_to_resize():
        (folder / "resize" / name).write_bytes(data)
        for size in TARGETS:
            expected = folder / "resize" / f"{name}@{size.width}@{size.height}"
            expected.write_bytes(prepare(data, size).tobytes())
    # One frame as a camera gives it: JPEG's YCbCr, with a colour sample for every 2x2 pixels.
    planes = np.array(texture(640, 480).convert("YCbCr"))
    planes[..., 1:] = planes[::2, ::2, 1:].repeat(2, 0).repeat(2, 1)
    (folder / "frame.yuv").write_bytes(planes.tobytes())
    frame = Image.frombytes("YCbCr", (640, 480), planes.tobytes()).convert("RGB")
    for degrees in (0, 90, 180, 270):
        upright = frame.rotate(-degrees, expand=True)
        (folder / f"frame@{degrees}").write_bytes(prepare(upright, TARGETS[1]).tobytes())


def _photos_to_resize():
    for name, shape in SHAPES.items():
        jpeg = _encoded(texture(*shape), "JPEG")
        for orientation in range(9):  # 0 is invalid, and common
            exif = Image.Exif()
            exif[0x0112] = orientation
            tag = exif.tobytes()  # spliced in, to encode 12 MP only once
            yield (
                f"{name}-{orientation}.jpg",
                jpeg[:2] + b"\xff\xe1" + (len(tag) + 2).to_bytes(2) + tag + jpeg[2:],
            )
    image = texture(900, 700)
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"____").replace(b"gXYZ", b"rXYZ").replace(b"____", b"gXYZ")
    yield "profile.jpg", _encoded(image, "JPEG", icc_profile=swapped)
    yield "progressive.jpg", _encoded(image, "JPEG", progressive=True)
    yield "trailer.jpg", _encoded(image, "JPEG") + b"a motion photo's video" * 100
    yield "grey.jpg", _encoded(image.convert("L"), "JPEG")
    yield "plain.png", _encoded(image, "PNG", compress_level=1)
    yield "plain.webp", _encoded(image, "WEBP", method=0)
    image.putalpha(image.getchannel("R").rotate(180))
    yield "cut-out.png", _encoded(image, "PNG", compress_level=1)


def texture(width, height, seed=0):
    """Patches that show a wrong turn, under grain that shows aliasing."""
    random = np.random.default_rng(seed)
    patches = Image.fromarray(random.integers(0, 192, (9, 12, 3), np.uint8)).resize((width, height), 0)
    return Image.fromarray(np.asarray(patches) + random.integers(0, 64, (height, width, 3), np.uint8))


def _encoded(image, form, **options):
    file = io.BytesIO()
    image.save(file, form, **options)
    return file.getvalue()
