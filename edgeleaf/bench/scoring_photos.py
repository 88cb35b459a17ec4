"""Which of a user's photos a bench scores, and each one's right answer."""

import os
from dataclasses import dataclass
from pathlib import Path

from edgeleaf.photos import Photo, PhotoSet, match_labels, open_photos
from edgeleaf.photos.fingerprints import Learnt, full_provenance, is_training_set, spread
from edgeleaf.photos.unseen import field_photos, not_learnt
from edgeleaf.publishing.privacy import public_name
from edgeleaf_export.wording import count, some
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import Manifest
from edgeleaf_runtime.package import Package


@dataclass(frozen=True)
class ScoringPhotos:
    photos: list[Photo]
    truth: list[int]
    description: str | None
    field_photos: int = 0  # how many of them, at the end, are a second set
    source: PhotoSet | None = None  # the set that the first are from


NO_PHOTOS = ScoringPhotos([], [], None)


def choose_photos(data: str | os.PathLike[str], package: Package, most: int | None) -> ScoringPhotos:
    found, provenance = open_photos(data, split=False), full_provenance(package)
    labels = _labels(found, data, package.manifest)
    if not found.train and is_training_set(found.test, Path(data), provenance):
        found = open_photos(data)
    new, notes = not_learnt(found, found.test, "test", Learnt.of([provenance]))
    if not new:
        raise InputError(
            f"{data} has too few photos for a test split, once copies and those that the model learnt from "
            "are left out. Put new photos to score in a folder test/."
        )
    photos = spread(new, most or len(new))
    split = "the test split of " if found.train else ""
    description = _described(f"{count(len(photos), 'photo')} from {split}{public_name(data)}", notes)
    return ScoringPhotos(photos, [labels[photo.label] for photo in photos], description, source=found)


def with_field(
    first: ScoringPhotos, data: str | os.PathLike[str], package: Package, most: int | None
) -> ScoringPhotos:
    found = open_photos(data, split=False, one_class=True)
    labels = _labels(found, data, package.manifest)
    new, notes = field_photos(found, first.source, full_provenance(package))
    photos = spread(sorted(new, key=lambda photo: photo.label), most or len(new))
    second = _described(f"{count(len(photos), 'field photo')} from {public_name(data)}", notes)
    description = " and ".join(filter(None, [first.description, second]))
    truth = [labels[photo.label] for photo in photos]
    return ScoringPhotos(first.photos + photos, first.truth + truth, description, len(photos))


def _described(what: str, notes: list[str]) -> str:
    return f"{what} ({' '.join(notes)})" if notes else what


def _labels(found: PhotoSet, data: str | os.PathLike[str], manifest: Manifest) -> dict[str, int]:
    labels = match_labels(found.classes, manifest.labels)
    if labels is None:
        raise InputError(
            f"The classes in {data} ({some(found.classes)}) are not the package's ({some(manifest.labels)}). "
            "Give photos of the package's classes, or export one with --data for these."
        )
    return labels
