"""Photos and packages for the JVM tests, with the pixels that Python makes of each photo."""

import io
import itertools
import json
import zipfile
from dataclasses import replace

import numpy as np
from PIL import Image, ImageCms

from edgeleaf_export.ir import INPUT, Graph, Layer, affine
from edgeleaf_export.targets.metadata import standalone_tflite
from edgeleaf_runtime.manifest import FILTERS, FITS, FORMAT_VERSION, MANIFEST, Manifest, Resize, Thresholds
from edgeleaf_runtime.photo import prepare

SHAPES = {
    "4x3": (640, 480),
    "16x9": (1920, 1080),
    "odd": (1403, 1001),
    "upscaled": (60, 45),
    "12MP": (4032, 3024),
}
TARGETS = (Resize(224, 224), Resize(96, 128))
WAYS = [Resize(96, 128, name, fit, 0.875 if fit == "crop" else 1) for name in FILTERS for fit in FITS]
HANDCRAFTED = Resize(24, 32, threshold=0)
ORIENTATION = 0x0112
LABELS = ("<b>Rust</b> 100%s", "Healthy", "Mildiú")
COLOURS = {"red": (200, 60, 40), "green": (60, 190, 90), "grey": (120, 124, 122)}


def colour_model(familiarity=(), **changes):
    """Red, green and blue are its three classes, so a test can choose the answer."""
    layers = (
        Layer(INPUT, "input"),
        Layer("mean", "mean", (INPUT,)),
        affine("logits", "mean", [0.02] * 3, [0] * 3),
    )
    manifest = replace(Manifest("colours", LABELS, Resize(24, 32), Resize(24, 32), "float32"), **changes)
    return standalone_tflite(Graph(manifest.input, layers, familiarity), manifest)


def with_manifest(model, **changes):
    """That model.tflite with other JSON in its manifest, which need not be valid."""
    with zipfile.ZipFile(io.BytesIO(model)) as archive:
        manifest = json.loads(archive.read(MANIFEST)) | changes
        file = io.BytesIO(model[: archive.infolist()[0].header_offset])
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr(MANIFEST, json.dumps(manifest))
    return file.getvalue()


def write_packages(folder):
    other = colour_model(name="other", labels=("Rot", "Sound", "Mould"))
    flipped = bytearray(other)
    flipped[200] ^= 1
    files = {
        "other.tflite": other,
        "newer.tflite": with_manifest(other, format_version=FORMAT_VERSION + 1),
        "unsupported.tflite": colour_model(input=HANDCRAFTED, reference_input=HANDCRAFTED),
        "damaged-filter.tflite": with_manifest(other, input={"height": 24, "width": 32, "filter": "other"}),
        "damaged-share.tflite": with_manifest(other, input={"height": 24, "width": 32, "share": 0}),
        "damaged-unsure.tflite": with_manifest(other, unsure={"dark_below": 1}),
        "damaged-bit.tflite": flipped,
        "damaged-short.tflite": other[:-30],
        "damaged-empty.tflite": b"",
        "damaged-labels.tflite": colour_model(labels=("One", "Two")),
        "damaged-size.tflite": with_manifest(other, input={"height": 32, "width": 24}),
        "damaged-text.tflite": b"not a package at all",
    }
    for name, data in files.items():
        (folder / name).write_bytes(data)
    with zipfile.ZipFile(io.BytesIO(other)) as archive:
        manifest = json.loads(archive.read(MANIFEST))
    whole = {
        "p/model.tflite": other,
        "p/reference/model.tflite": other,
        "p/labels.txt": "Rot\r\nSound\r\nMould",
    }
    zips = {
        "other.zip": whole | {f"p/{MANIFEST}": json.dumps(manifest | {"files": {}}, sort_keys=True)},
        "edited-manifest.zip": whole
        | {f"p/{MANIFEST}": json.dumps(manifest | {"unsure": vars(Thresholds())})},
        "edited-labels.zip": whole | {"p/labels.txt": "Sound\nRot\nMould\n"},
        "damaged-two.zip": {"a/model.tflite": other, "b/model.tflite": other},
    }
    for name, members in zips.items():
        with zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED) as archive:
            for member, content in members.items():
                archive.writestr(member, content)


def write_photos(folder):
    for name, colour in COLOURS.items():
        Image.new("RGB", (400, 300), colour).save(folder / f"{name}.png")
    (folder / "unreadable-text.jpg").write_text("not a photo")
    (folder / "unreadable-half.jpg").write_bytes(_encoded(texture(640, 480), "JPEG")[:30_000])
    (folder / "resize").mkdir()
    for name, data, sizes in (*_ordinary_photos(), *_photos_for_every_way()):
        (folder / "resize" / name).write_bytes(data)
        for size in sizes:
            _write_expected(folder / "resize" / name, data, size)
    # One frame as a camera gives it: JPEG's YCbCr, with a colour sample for every 2x2 pixels.
    planes = np.array(texture(640, 480).convert("YCbCr"))
    planes[..., 1:] = planes[::2, ::2, 1:].repeat(2, 0).repeat(2, 1)
    (folder / "frame.yuv").write_bytes(planes.tobytes())
    frame = Image.frombytes("YCbCr", (640, 480), planes.tobytes()).convert("RGB")
    for degrees, orientation in {0: 1, 90: 6, 180: 3, 270: 8}.items():
        frame.getexif()[ORIENTATION] = orientation
        for size in WAYS:
            _write_expected(folder / f"frame{degrees}", frame, size)


def _write_expected(stem, photo, size):
    name = "@".join(map(str, (stem.name, size.width, size.height, size.filter, size.fit, size.share)))
    stem.with_name(name).write_bytes(prepare(photo, size).tobytes())


def _tagged(jpeg, orientation):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    tag = exif.tobytes()  # spliced in, to encode 12 MP only once
    return jpeg[:2] + b"\xff\xe1" + (len(tag) + 2).to_bytes(2) + tag + jpeg[2:]


def _photos_for_every_way():
    """Harsh grain at random sizes. Round sizes too, which put samples exactly between two pixels."""
    random = np.random.default_rng(0)
    for orientation, step, number in itertools.product(range(1, 9), (1, 12), range(2)):
        height, width = step * random.integers(1, 240 // step, 2)
        jpeg = _encoded(Image.fromarray(random.integers(0, 2, (height, width, 3), np.uint8) * 255), "JPEG")
        sides = (step * random.integers(1, 72 // step, (len(WAYS), 2))).tolist()
        shares = random.choice([1, 0.875, 0.9, 0.5], len(WAYS)).tolist()
        sizes = [
            Resize(*side, way.filter, way.fit, share if way.fit == "crop" else 1)
            for way, side, share in zip(WAYS, sides, shares, strict=True)
        ]
        yield f"grain-{orientation}-{step}-{number}.jpg", _tagged(jpeg, orientation), sizes
    # An aliased filter has it decoded whole, and a small share at half size.
    large = _tagged(_encoded(texture(900, 700).resize((5200, 3200), 0), "JPEG"), 6)
    yield "17MP.jpg", large, [Resize(224, 224, "nearest"), Resize(224, 224, "bicubic", "crop", 0.3)]


def _ordinary_photos():
    for name, shape in SHAPES.items():
        jpeg = _encoded(texture(*shape), "JPEG")
        for orientation in range(9):  # 0 is invalid, and common
            yield f"{name}-{orientation}.jpg", _tagged(jpeg, orientation), TARGETS
    for name, data in _other_files():
        yield name, data, (*TARGETS, *(WAYS[-2:] if name == "cut-out.png" else ()))


def _other_files():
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
