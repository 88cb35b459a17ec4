"""Know a set of photos again after it has been moved or copied."""

from collections.abc import Sequence

from edgeleaf.photos.photo import Photo
from edgeleaf.photos.photoset import PhotoSet
from edgeleaf_runtime.package import sha256

MARKS = "photo_marks"  # the key in a model's or a package's provenance


def photo_marks(photos: PhotoSet | None) -> list[str]:
    """Hashes of a few training photos."""
    return [mark(photo) for photo in spread(photos.train, 16)] if photos else []


def mark(photo: Photo) -> str:
    return sha256(photo.read())[:16]


def spread(photos: Sequence[Photo], most: int) -> list[Photo]:
    """Evenly spaced in a list that is sorted by class, so that each class keeps its share."""
    most = min(most, len(photos))
    return [photos[(2 * index + 1) * len(photos) // (2 * most)] for index in range(most)]
