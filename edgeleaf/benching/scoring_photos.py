"""Which of a user's photos a bench scores, and each one's right answer."""

import os
from dataclasses import dataclass
from pathlib import Path

from edgeleaf.photos import Photo, PhotoSet, match_labels, open_photos
from edgeleaf.photos.marks import may_have_learnt_from, spread
from edgeleaf.photos.wording import count, some
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import Manifest


@dataclass(frozen=True)
class ScoringPhotos:
    photos: list[Photo]
    truth: list[int]
    description: str | None
    field_photos: int = 0  # how many of them, at the end, are a second set


NO_PHOTOS = ScoringPhotos([], [], None)


def choose_photos(data: str | os.PathLike[str], manifest: Manifest, most: int | None) -> ScoringPhotos:
    found = open_photos(data, split=False)
    labels = _labels(found, data, manifest)
    if not found.train and may_have_learnt_from(found.test, Path(data), manifest.provenance):
        found = open_photos(data)
    if not found.test:
        raise InputError(
            f"{data} has too few photos for a test split. Put photos to score in a folder test/."
        )
    photos = spread(found.test, most or len(found.test))
    description = f"{count(len(photos), 'photo')} from {'the test split of ' if found.train else ''}{data}"
    return ScoringPhotos(photos, [labels[photo.label] for photo in photos], description)


def with_field(
    first: ScoringPhotos, data: str | os.PathLike[str], manifest: Manifest, most: int | None
) -> ScoringPhotos:
    """Adds a second set, whole: the model has learnt from none of it."""
    found = open_photos(data, split=False, one_class=True)
    labels = _labels(found, data, manifest)
    every = sorted([*found.train, *found.val, *found.test], key=lambda photo: photo.label)
    photos = spread(every, most or len(every))
    description = " and ".join(
        filter(None, [first.description, f"{count(len(photos), 'field photo')} from {data}"])
    )
    truth = [labels[photo.label] for photo in photos]
    return ScoringPhotos(first.photos + photos, first.truth + truth, description, len(photos))


def _labels(found: PhotoSet, data: str | os.PathLike[str], manifest: Manifest) -> dict[str, int]:
    labels = match_labels(found.classes, manifest.labels)
    if labels is None:
        raise InputError(
            f"The classes in {data} ({some(found.classes)}) are not the package's ({some(manifest.labels)}). "
            "Give photos of the package's classes, or export one with --data for these."
        )
    return labels
