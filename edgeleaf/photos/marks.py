"""Know a set of photos again after it has been moved or copied."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from edgeleaf.photos.layout import split_of
from edgeleaf.photos.photo import Photo
from edgeleaf.photos.photoset import PhotoSet
from edgeleaf_runtime.package import sha256

MARKS = "photo_marks"  # the key in a model's or a package's provenance


def photo_marks(photos: PhotoSet | None) -> list[str]:
    """Hashes of a few training photos."""
    return [mark(photo) for photo in spread(photos.train, 16)] if photos else []


def may_have_learnt_from(photos: Sequence[Photo], path: Path, provenance: Mapping[str, Any]) -> bool:
    """Whether a model of this provenance may have been trained on the set at `path`, which has no splits."""
    if MARKS in provenance:
        marks = set(provenance[MARKS])
        return bool(marks) and any(mark(photo) in marks for photo in photos)
    # The model does not say, so only a folder that is named as held out is taken whole.
    return split_of(path.resolve().stem) not in ("val", "test")


def mark(photo: Photo) -> str:
    return sha256(photo.read())[:16]


def spread(photos: Sequence[Photo], most: int) -> list[Photo]:
    """Evenly spaced in a list that is sorted by class, so that each class keeps its share."""
    most = min(most, len(photos))
    return [photos[(2 * index + 1) * len(photos) // (2 * most)] for index in range(most)]
