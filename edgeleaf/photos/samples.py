"""Photos as the compiler takes them, under a model's labels."""

from collections.abc import Sequence

from edgeleaf.photos import Photo, match_labels
from edgeleaf_export.data import Sample
from edgeleaf_export.wording import some
from edgeleaf_runtime.errors import InputError


def samples_of(photos: Sequence[Photo], classes: Sequence[str], labels: Sequence[str]) -> list[Sample]:
    """`classes` are those of the whole set that the photos are from."""
    index = match_labels(classes, labels)
    if index is None:
        raise InputError(
            f"The photos' classes ({some(classes)}) are not the model's ({some(labels)}). "
            "Give photos of its classes, or train a model on these with edgeleaf train."
        )
    return [Sample(photo.pixels, index[photo.label], photo.stamp) for photo in photos]
