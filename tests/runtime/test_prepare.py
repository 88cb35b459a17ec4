import io
import struct
import sys

import cv2
import numpy as np
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from edgeleaf_runtime import InputError
from edgeleaf_runtime.manifest import FILTERS, Resize
from edgeleaf_runtime.photo import decode, prepare

SIZE = Resize(24, 32)
pillow_heif.register_heif_opener()  # to write the fixtures; the runtime does not rely on it


def picture(width=96, height=64):
    """Smooth, so that lossy formats keep it, and different under every turn and flip."""
    x, y = np.meshgrid(np.linspace(0, 255, width), np.linspace(0, 255, height))
    return Image.fromarray(np.dstack([x, y, np.full_like(x, 60)]).astype(np.uint8))


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def distance(pixels, image):
    return np.abs(pixels.astype(int) - np.asarray(image.resize((32, 24), Image.Resampling.BILINEAR))).mean()


def test_every_kind_of_argument_gives_the_same_pixels(tmp_path):
    path = tmp_path / "wrong extension.JPG"
    path.write_bytes(saved(picture(), "PNG"))
    for photo in (path, str(path), path.read_bytes(), picture(), np.asarray(picture())):
        assert distance(prepare(photo, SIZE), picture()) == 0


def test_a_ready_array_is_not_copied():
    ready = np.zeros((24, 32, 3), np.uint8)
    assert prepare(ready, SIZE) is ready


@pytest.mark.parametrize(
    ("mode", "kind", "options"),
    [
        ("RGB", "JPEG", {"progressive": True}),
        ("CMYK", "JPEG", {}),
        ("L", "JPEG", {}),
        ("RGB", "MPO", {"save_all": True, "append_images": [Image.new("RGB", (8, 8))]}),
        ("RGBA", "PNG", {}),
        ("P", "PNG", {}),
        ("LA", "PNG", {}),
        ("1", "PNG", {}),
        ("RGB", "WEBP", {}),
        ("RGB", "BMP", {}),
        ("RGB", "TIFF", {"compression": "tiff_lzw"}),
        ("RGB", "HEIF", {}),
        ("RGBA", "HEIF", {}),
    ],
)
def test_formats(mode, kind, options):
    image = picture().convert(mode)
    assert distance(prepare(saved(image, kind, **options), SIZE), image.convert("RGB")) < 3


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bits_are_scaled_not_clipped(kind):
    grey = picture().convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    assert distance(prepare(saved(deep, kind), SIZE), grey.convert("RGB")) == 0


def test_a_cut_out_shows_white():
    assert prepare(saved(Image.new("RGBA", (9, 9), (5, 5, 5, 0)), "PNG"), SIZE).min() == 255


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
@pytest.mark.parametrize("orientation", range(9))
def test_each_orientation_is_applied_once(kind, orientation):
    image = picture()
    exif = image.getexif()
    exif[0x0112] = orientation
    upright = ImageOps.exif_transpose(image)
    assert distance(prepare(saved(image, kind, exif=exif.tobytes()), SIZE), upright) < 4


def grain(width, height):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8))


def plainly_resized(image, target, name):
    if name == "linear":
        return cv2.resize(np.asarray(image), target)
    return np.asarray(image.resize(target, Image.Resampling[name.upper()]))


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("shape", [(96, 64), (57, 131), (9, 7), (1, 1)])
def test_each_filter_is_its_library_s(name, shape):
    image = grain(*shape)
    error = prepare(image, Resize(24, 32, name)).astype(int) - plainly_resized(image, (32, 24), name)
    assert np.abs(error).max() <= (name == "linear")


@pytest.mark.parametrize("name", ["nearest", "linear"])
def test_a_jpeg_keeps_its_grain_under_an_aliased_filter(name):
    data = saved(grain(640, 480), "JPEG")
    whole = plainly_resized(Image.open(io.BytesIO(data)), (32, 24), name)
    assert np.abs(prepare(data, Resize(24, 32, name)).astype(int) - whole).max() <= 1


@pytest.mark.parametrize("name", ["bilinear", "bicubic", "linear"])
@pytest.mark.parametrize(
    ("shape", "share", "resized", "corner"),
    [
        ((101, 70), 0.875, (46, 32), (9, 2)),
        ((70, 103), 0.875, (32, 47), (2, 10)),
        ((28, 28), 0.875, (32, 32), (2, 2)),
        ((90, 61), 1.0, (41, 28), (6, 0)),
    ],
)
def test_a_crop_is_a_resize_of_the_short_side_and_then_its_centre(name, shape, share, resized, corner):
    image, (left, top) = grain(*shape), corner
    expected = plainly_resized(image, resized, name)[top : top + 28, left : left + 28]
    for photo in (image, np.asarray(image)):
        assert np.abs(prepare(photo, Resize(28, 28, name, "crop", share)).astype(int) - expected).max() <= 1


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.tuples(st.integers(1, 90), st.integers(1, 90)),
    st.sampled_from(FILTERS),
    st.sampled_from([("squash", 1.0), ("crop", 1.0), ("crop", 0.875), ("crop", 0.3)]),
    st.integers(0, 8),
)
def test_a_tagged_photo_is_prepared_as_its_upright_copy(shape, name, fit, orientation):
    image, size = grain(*shape), Resize(24, 32, name, *fit)
    image.getexif()[0x0112] = orientation
    if name != "nearest":  # the order of a filter's two passes moves its rounding and its clipping
        image.paste(picture(*shape))
    upright = prepare(np.asarray(ImageOps.exif_transpose(image)), size)
    assert upright.shape == (24, 32, 3)
    assert np.abs(prepare(image, size).astype(int) - upright).mean() <= (0 if name == "nearest" else 3)


def test_a_large_jpeg_is_decoded_small():
    data = saved(picture(1600, 1200), "JPEG")
    assert decode(data, SIZE).size == (200, 150)
    assert distance(prepare(data, SIZE), picture(1600, 1200)) < 2


def test_200_megapixels_work_without_changing_pillows_limit():
    limit = Image.MAX_IMAGE_PIXELS
    assert prepare(saved(Image.new("L", (16320, 12240), 90), "JPEG"), SIZE).mean() == 90
    assert limit == Image.MAX_IMAGE_PIXELS


def test_past_300_megapixels_is_refused_from_the_header():
    jpeg = saved(picture(), "JPEG").replace(struct.pack(">HH", 64, 96), struct.pack(">HH", 17400, 17400), 1)
    bmp = saved(picture(), "BMP").replace(struct.pack("<ii", 96, 64), struct.pack("<ii", 17400, 17400), 1)
    for data in (jpeg, bmp):
        with pytest.raises(InputError, match=r"too many pixels.*300 megapixels"):
            prepare(data, SIZE)


@pytest.mark.parametrize(
    ("photo", "message"),
    [
        ("absent.jpg", "No photo at absent.jpg"),
        (".", "Cannot read .: Is a directory"),
        (b"", "not a JPEG"),
        (saved(picture(), "GIF"), "not a JPEG"),
        (saved(picture(), "JPEG")[:700], "truncated"),
        (np.zeros((24, 32, 3), np.float32), "must be uint8"),
        (np.zeros((24, 32), np.uint8), "must be uint8"),
        (None, "not NoneType"),
    ],
    ids=range(8),
)
def test_bad_photos_are_named(photo, message):
    with pytest.raises(InputError, match=message):
        prepare(photo, SIZE)


def test_heic_without_its_decoder_says_what_to_install(monkeypatch):
    data = saved(picture(), "HEIF")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(InputError, match="pip install pillow-heif"):
        prepare(data, SIZE)


def tagged(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(picture(24, 16), kind, exif=exif.tobytes())


@pytest.mark.filterwarnings("ignore")
@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(
    st.sampled_from([tagged(kind) for kind in ("JPEG", "PNG", "WEBP", "TIFF", "HEIF")]),
    st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=4),
    st.integers(0, 2000),
)
def test_a_damaged_file_gives_pixels_or_our_error(data, changes, length):
    damaged = bytearray(data)
    for place, value in changes:
        damaged[place % len(damaged)] = value
    try:
        assert prepare(bytes(damaged[:length]), SIZE, "leaf").shape == (24, 32, 3)
    except InputError as error:
        assert "Cannot read leaf" in str(error)
