"""What is in a set of photos, and what would mislead a model or its scores."""

import logging
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from edgeleaf.evaluation.inspection.borders import border_accuracy
from edgeleaf.evaluation.inspection.results import Duplicates, PhotosInspection
from edgeleaf.evaluation.inspection.thumbnails import thumbnails, twins_across_classes
from edgeleaf.photos import Photo
from edgeleaf.photos.leaks import find_leaks
from edgeleaf.photos.photoset import Checked, check_photos
from edgeleaf_export.wording import count

log = logging.getLogger(__name__)
UNEVEN = 3  # the largest class over the smallest


def inspect_photos(path: Path) -> PhotosInspection:
    checked = check_photos(path)
    photos, found = checked.photos, checked.found
    splits = {name: Counter(photo.label for photo in each) for name, each in photos.splits.items() if each}
    counts = {label: {name: each[label] for name, each in splits.items()} for label in photos.classes}
    sizes = Counter({label: sum(each.values()) for label, each in counts.items()})
    (largest, most), *_, (smallest, fewest) = sizes.most_common()

    log.info("Looking at the borders of %s", count(len(found.readable), "photo"))
    small = dict(zip(found.readable, pixels := thumbnails(found.readable), strict=True))
    # The survey has paired identical files, so one of each will do.
    distinct = sorted({photo.stamp: at for at, photo in enumerate(found.readable)}.values())
    twins = twins_across_classes([found.readable[at] for at in distinct], pixels[distinct])
    borders = border_accuracy(checked, small)

    notes = list(photos.notes)
    if twins:
        notes.append(f"Found {count(len(twins), 'resized or recompressed photo')} filed under two classes.")
    if most >= UNEVEN * fewest:
        notes.append(
            f"Warning: {largest} has {most / fewest:.1f} times the photos of {smallest}. Accuracy will hide "
            "mistakes in the small classes, so judge by the macro averages of edgeleaf evaluate."
        )
    if borders and borders.telling:
        notes.append(
            f"Warning: the borders alone give {borders.accuracy:.0f}% accuracy, where chance gives "
            f"{borders.chance:.0f}%. Unless the leaves fill the frame, a model may learn the background "
            "or the light. Shoot every class in the same places on the same days, and test on photos from "
            "another field."
        )
    return PhotosInspection(
        path=path,
        counts=counts,
        made_splits=[name for name in splits if name not in checked.given and photos.train],
        imbalance=most / fewest,
        unreadable={photo.name: why for photo, why in found.problems.items()},
        duplicates=[each for each in _duplicates(checked, twins) if each.pairs],
        borders=borders,
        notes=notes,
        details=list(photos.details),
    )


def _duplicates(checked: Checked, twins: list[tuple[Photo, Photo]]) -> Iterable[Duplicates]:
    def named(where: str, kind: str, pairs: Iterable[tuple[Photo, Photo]]) -> Duplicates:
        # The search can find a pair both by its outline and by its keypoints.
        once = {frozenset((a, b)): (a.name, b.name) for a, b in pairs}
        return Duplicates(where, kind, list(once.values()))

    splits, copies = checked.photos.splits, checked.found.alike
    yield named("two classes", "copy", [*((a, b) for a, b in copies if a.label != b.label), *twins])
    for leak in find_leaks(splits, checked.found):
        for kind, pairs in ("copy", leak.copies), ("burst", leak.bursts):
            yield named(f"{leak.held_out} and {leak.seen}", kind, pairs.items())
    side = {photo: name for name, photos in splits.items() for photo in photos}
    yield named(
        "one class and split", "copy", ((a, b) for a, b in copies if (a.label, side[a]) == (b.label, side[b]))
    )
