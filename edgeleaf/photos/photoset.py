"""A set of photos, checked and split."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

from edgeleaf.photos.layout import UNSPLIT, read_layout
from edgeleaf.photos.listing import list_set
from edgeleaf.photos.photo import Photo
from edgeleaf.photos.splitting import deal

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PhotoSet:
    classes: tuple[str, ...]
    train: tuple[Photo, ...]
    val: tuple[Photo, ...]
    test: tuple[Photo, ...]
    notes: tuple[str, ...] = ()


def open_photos(path: str | os.PathLike[str], *, split: bool = True) -> PhotoSet:
    layout = read_layout(list_set(Path(path).expanduser()))
    splits, notes = dict(layout.splits), layout.notes
    if UNSPLIT in splits:
        splits = {"train" if split else "test": splits[UNSPLIT]}
    if list(splits) == ["val"]:
        splits = {"test": splits["val"]}
    if "train" in splits and (missing := [name for name in ("test", "val") if name not in splits]):
        pool = splits["train"]
        sides = deal([photo.label for photo in pool], range(len(pool)), missing)
        for name in ("train", *missing):
            splits[name] = [photo for photo, side in zip(pool, sides, strict=True) if side == name]
        notes.append(f"Made the {' and '.join(missing)} split automatically.")
    for note in notes:
        log.info(note)
    train, val, test = (tuple(splits.get(name, ())) for name in ("train", "val", "test"))
    return PhotoSet(layout.classes, train, val, test, tuple(notes))
