"""An RGB image at a model's size, by the filter and fit that the model was trained with."""

from __future__ import annotations

from PIL import Image

from edgeleaf_runtime.manifest import Resize

ALIASED = ("nearest", "linear")  # these read only the pixels at each sample, however far apart samples are
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def fitted(image: Image.Image, orientation: int, size: Resize) -> Image.Image:
    """`image` turned upright by its EXIF orientation, at `size`."""
    turn, target = _UPRIGHT.get(orientation), (size.width, size.height)
    if turn is None:
        return _sampled(image, target, size)
    if size.fit == "crop" or size.filter == "nearest":  # these round towards the upright photo's top left
        return _sampled(image.transpose(turn), target, size)
    # Turning after the resize moves far fewer pixels.
    return _sampled(image, target[::-1] if orientation >= 5 else target, size).transpose(turn)


def _sampled(image: Image.Image, target: tuple[int, int], size: Resize) -> Image.Image:
    box = _centre(*image.size, size) if size.fit == "crop" else (0, 0, *image.size)
    if size.filter == "linear":
        return image.transform(target, Image.Transform.EXTENT, box, Image.Resampling.BILINEAR)
    return image.resize(target, Image.Resampling[size.filter.upper()], box)


def _centre(width: int, height: int, size: Resize) -> tuple[float, float, float, float]:
    """What a resize to whole pixels and then a centre crop would keep, rounded as torchvision rounds."""
    across, down = round(size.width / size.share), round(size.height / size.share)
    across, down = max(across, down * width // height), max(down, across * height // width)
    left, top = round((across - size.width) / 2), round((down - size.height) / 2)
    right, bottom = left + size.width, top + size.height
    return left * width / across, top * height / down, right * width / across, bottom * height / down
