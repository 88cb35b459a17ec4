"""A folder that holds a set of photos for each crop."""

import logging
import unicodedata
from pathlib import Path

from edgeleaf.photos.layouts.layout import find_layout
from edgeleaf.photos.layouts.listing import Folder, list_set
from edgeleaf.photos.names import split_of
from edgeleaf_runtime.errors import InputError

log = logging.getLogger(__name__)

EXPECTED = "--per-crop takes a folder of CROP/CLASS/ or CROP/train/CLASS/ folders."


def find_crops(data: Path) -> tuple[list[Path], list[str]]:
    """The folders of the crops that can be trained, and the names of those with only one class."""
    if data.is_file():
        raise InputError(f"{data} is not a folder. {EXPECTED} Unpack it first.")
    filled = list_set(data).filled()
    listed = {path: filled.get(unicodedata.normalize("NFC", path.name)) for path in sorted(data.iterdir())}
    crops = {path: folder for path, folder in listed.items() if folder}
    if any(split_of(path.name) for path in crops):
        raise InputError(f"{data} has its splits above its crops. {EXPECTED}")
    skipped = [path for path, folder in crops.items() if _classes(folder) < 2]
    if len(skipped) == len(crops):
        raise InputError(f"No folder in {data} has two classes or more. {EXPECTED}")
    for path in skipped:
        log.warning("Skipping %r: it has only one class, so there is nothing to tell apart.", path.name)
    return [path for path in crops if path not in skipped], [path.name for path in skipped]


def _classes(crop: Folder) -> int:
    try:
        return len(find_layout(crop).classes)
    except InputError:
        if crop.filled():
            raise
        return 1  # its photos lie loose
