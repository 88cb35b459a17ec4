"""Which of a user's photos a bench scores, and each one's right answer."""

import os
from dataclasses import dataclass

import numpy as np

from edgeleaf.photos import Photo, match_labels, open_photos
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
    photos, which = list(found.test), "the test split of " if found.train else ""
    if not photos:
        raise InputError(f"{data} has no test photos. Add a test/ folder, or more photos.")
    if most and most < len(photos):
        # Evenly spaced in a list that is sorted by class, so each class keeps its share.
        photos = [photos[int(index)] for index in (np.arange(most) + 0.5) * len(photos) / most]
    description = f"{count(len(photos), 'photo')} from {which}{data}"
    return ScoringPhotos(photos, [labels[photo.label] for photo in photos], description)
