"""A folder that holds a set of photos for each crop."""

import logging
import unicodedata
from pathlib import Path

from edgeleaf.photos.layout import split_of
from edgeleaf.photos.listing import Folder, list_set
from edgeleaf.photos.names import name_key
from edgeleaf_runtime.errors import InputError

log = logging.getLogger(__name__)

EXPECTED = "--per-crop takes a folder of CROP/CLASS/ or CROP/train/CLASS/ folders."


def find_crops(data: Path) -> tuple[list[Path], list[str]]:
    """The folders of the crops that can be trained, and the names of those with only one class."""
    if data.is_file():
        raise InputError(f"{data} is not a folder. {EXPECTED} Unpack it first.")
    root = list_set(data)
    crops = [path for path in sorted(data.iterdir()) if _listed(root, path)]
    if any(split_of(path.name) for path in crops):
        raise InputError(f"{data} has its splits above its crops. {EXPECTED}")
    skipped = [path for path in crops if len(_classes(list_set(path))) < 2]
    if len(skipped) == len(crops):
        raise InputError(f"No folder in {data} has two classes or more. {EXPECTED}")
    for path in skipped:
        log.warning("Skipping %r: it has only one class, so there is nothing to tell apart.", path.name)
    return [path for path in crops if path not in skipped], [path.name for path in skipped]


def _listed(root: Folder, path: Path) -> bool:
    folder = root.folders.get(unicodedata.normalize("NFC", path.name))
    return bool(folder and folder.all_photos())


def _classes(crop: Folder) -> set[str]:
    names = {
        name_key(Path(each.name).name) for each in crop.descendants() if each.photos and each is not crop
    }
    return {name for name in names if not split_of(name)}
