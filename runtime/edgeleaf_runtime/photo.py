"""The one way a photo becomes a model's input, for training, calibration, evaluation and prediction."""

from __future__ import annotations

import importlib
import io
import os
import struct
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, BinaryIO, Union

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, JpegImagePlugin, UnidentifiedImageError

from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.handcrafted import segment
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.resizing import ALIASED, fitted

Pixels = NDArray[np.uint8]
PhotoLike = Union[str, "os.PathLike[str]", bytes, IO[bytes], Image.Image, Pixels]

FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF")
MAX_MEGAPIXELS = 300
READ_WHOLE_BYTES = 1 << 20
# A JPEG is decoded at a reduced size, but this much above the target, so the filter has detail to average.
OVERSAMPLE = 1.5
# Reduced decoding would smooth the grain that an aliased filter keeps, so it stops at 12 megapixels.
ALIASED_SIDE = 3000
_DECODER_ERRORS = (OSError, SyntaxError, ValueError, TypeError, EOFError, RuntimeError, struct.error)
_raising_limit = threading.Lock()
if hasattr(os, "register_at_fork"):
    _release = _raising_limit.release
    os.register_at_fork(before=_raising_limit.acquire, after_in_parent=_release, after_in_child=_release)


def prepare(photo: PhotoLike, size: Resize, name: str | None = None) -> Pixels:
    """The photo as upright uint8 RGB of shape [H, W, 3]. `name` is what an error calls it."""
    if isinstance(photo, np.ndarray) and photo.shape == (size.height, size.width, 3) and size.share == 1:
        return _segmented(_checked(photo), size)
    return resize(decode(photo, size, name), size)


def decode(photo: PhotoLike, size: Resize, name: str | None = None) -> Image.Image:
    if isinstance(photo, np.ndarray):
        return Image.fromarray(_checked(photo))
    if isinstance(photo, io.TextIOBase):
        raise InputError('The photo was opened as text. Open it in binary mode, with "rb".')
    if not isinstance(photo, (str, os.PathLike, bytes, Image.Image)) and not hasattr(photo, "read"):
        raise InputError(
            f"A photo is a path, bytes, an open file, a Pillow image or an array, not {type(photo).__name__}."
        )
    path = photo if isinstance(photo, (str, os.PathLike)) else getattr(photo, "name", None)
    name = name or (os.fspath(path) if isinstance(path, (str, os.PathLike)) else "the photo")
    try:
        if isinstance(photo, Image.Image):
            photo.load()
            return photo
        with _file(photo) as file:
            image = _open(file, name)
            if image.width * image.height > MAX_MEGAPIXELS * 1e6:
                raise Image.DecompressionBombError
            side = round(OVERSAMPLE * max(size.height, size.width) / size.share)
            if size.filter in ALIASED:
                side = max(side, ALIASED_SIDE)
            image.draft(None, (side, side))
            image.load()
            image.getexif()  # read while the file is open
            return image
    except FileNotFoundError as error:
        raise InputError(f"No photo at {name}. Check the path.") from error
    except UnidentifiedImageError as error:
        raise InputError(
            f"Cannot read {name}: it is not a JPEG, PNG, WebP, BMP, TIFF or HEIC photo. Convert or remove it."
        ) from error
    except Image.DecompressionBombError as error:
        raise InputError(
            f"Cannot read {name}: it has too many pixels. "
            f"Save it as a JPEG of up to {MAX_MEGAPIXELS} megapixels."
        ) from error
    except _DECODER_ERRORS as error:
        cause = str(getattr(error, "strerror", None) or error).strip().rstrip(".")
        raise InputError(f"Cannot read {name}: {cause}. Replace or remove it.") from error


def _file(photo: str | os.PathLike[str] | bytes | IO[bytes]) -> BinaryIO:
    if isinstance(photo, bytes):
        return io.BytesIO(photo)
    if not isinstance(photo, (str, os.PathLike)):
        with suppress(AttributeError, OSError):  # a stream cannot go back
            photo.seek(0)
        return io.BytesIO(photo.read())
    path = Path(photo)
    # Each small read or seek of a real file hands the GIL to another thread, which is slow to give it back.
    if path.stat().st_size > READ_WHOLE_BYTES:
        return path.open("rb")
    with path.open("rb", buffering=0) as file:
        return io.BytesIO(file.read())


def _open(file: BinaryIO, name: str) -> Image.Image:
    # Image.open refuses a phone's 200 megapixels before draft() can shrink them, so phones' formats skip it.
    start = file.read(12)
    file.seek(0)
    if start.startswith(b"\xff\xd8\xff"):
        return JpegImagePlugin.JpegImageFile(file) if _is_small(file) else _open_large_jpeg(file)
    if start[4:8] == b"ftyp" and start[8:] != b"avif":
        try:
            heif: Image.Image = importlib.import_module("pillow_heif").HeifImageFile(file)
        except ImportError as error:
            raise InputError(
                f"Cannot read {name}: HEIC needs a decoder. Run: pip install pillow-heif"
            ) from error
        return heif
    return Image.open(file, formats=FORMATS)


def _is_small(file: BinaryIO) -> bool:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return size <= READ_WHOLE_BYTES


def _open_large_jpeg(file: BinaryIO) -> Image.Image:
    """Pillow's limit is one setting for the process, so it is raised only while the header is read."""
    with _raising_limit:
        limit = Image.MAX_IMAGE_PIXELS
        Image.MAX_IMAGE_PIXELS = limit and max(limit, MAX_MEGAPIXELS * 10**6)
        try:
            return JpegImagePlugin.JpegImageFile(file)
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def resize(image: Image.Image, size: Resize) -> Pixels:
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    return _segmented(np.asarray(fitted(_rgb(image), orientation, size)), size)


def _segmented(pixels: Pixels, size: Resize) -> Pixels:
    return pixels if size.threshold is None else segment(pixels, size.threshold)


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which convert() would clip to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode in ("RGBA", "LA", "PA") or "transparency" in image.info:
        # Pixels under a cut-out are arbitrary: show the model what a viewer shows, white.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _checked(array: Pixels) -> Pixels:
    if array.dtype != np.uint8 or array.ndim != 3 or array.shape[2] != 3 or not array.size:
        raise InputError(
            f"A photo array must be uint8 RGB of shape [H, W, 3], not {array.dtype} {list(array.shape)}. "
            "Pass the pixels as they are: the model scales them itself."
        )
    return array
