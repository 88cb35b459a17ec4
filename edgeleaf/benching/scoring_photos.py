"""Which of a user's photos a bench scores, and each one's right answer."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from edgeleaf.photos import Photo, match_labels, open_photos
from edgeleaf.photos.layout import SPLIT_NAMES
from edgeleaf.photos.marks import MARKS, mark, spread
from edgeleaf.photos.names import name_key
from edgeleaf.photos.wording import count, some
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import Manifest


@dataclass(frozen=True)
class ScoringPhotos:
    photos: list[Photo]
    truth: list[int]
    description: str | None


NO_PHOTOS = ScoringPhotos([], [], None)


def choose_photos(data: str | os.PathLike[str], manifest: Manifest, most: int | None) -> ScoringPhotos:
    found = open_photos(data, split=False)
    labels = match_labels(found.classes, manifest.labels)
    if labels is None:
        raise InputError(
            f"The classes in {data} ({some(found.classes)}) are not the package's ({some(manifest.labels)}). "
            "Give photos of the package's classes, or export one with --data for these."
        )
    if not found.train and _may_have_learnt_from(found.test, Path(data), manifest):
        found = open_photos(data)
    if not found.test:
        raise InputError(
            f"{data} has too few photos for a test split. Put photos to score in a folder test/."
        )
    photos = spread(found.test, most or len(found.test))
    description = f"{count(len(photos), 'photo')} from {'the test split of ' if found.train else ''}{data}"
    return ScoringPhotos(photos, [labels[photo.label] for photo in photos], description)


def _may_have_learnt_from(photos: Sequence[Photo], path: Path, manifest: Manifest) -> bool:
    if MARKS in manifest.provenance:
        marks = set(manifest.provenance[MARKS])
        return bool(marks) and any(mark(photo) in marks for photo in photos)
    # The package does not say, so only a folder that is named as held out is taken whole.
    return SPLIT_NAMES.get(name_key(path.resolve().stem)) not in ("val", "test")
