"""The photos that a score may count: those that a model has not learnt from, and each picture once."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from edgeleaf.photos.copies.survey import survey
from edgeleaf.photos.fingerprints import Learnt, train_fingerprints
from edgeleaf.photos.leaks import counted_once, left_out_notes
from edgeleaf.photos.names import name_key
from edgeleaf.photos.photo import Photo
from edgeleaf.photos.photoset import PhotoSet
from edgeleaf_runtime import InputError

LEARNT = "that the model learnt from"


def not_learnt(
    photos: PhotoSet, split: Sequence[Photo], name: str, learnt: Learnt
) -> tuple[list[Photo], list[str]]:
    """The rest of one split of a set, and notes that count what was left out."""
    seen, doubt = learnt.among(photos, [split])
    kept = [photo for photo in split if photo not in seen]
    return kept, left_out_notes(name, len(split), len(kept), len(seen), LEARNT) + doubt


def distinct(photos: Sequence[Photo]) -> tuple[list[Photo], list[str]]:
    """One of each picture among training photos, whose copies a set keeps."""
    _, kept = counted_once(photos, (), survey(photos).copies)
    return kept, left_out_notes("train", len(photos), len(kept), 0, "")


def field_photos(
    field: PhotoSet, data: PhotoSet | None, *provenances: Mapping[str, Any]
) -> tuple[list[Photo], list[str]]:
    """All of a second set, but for what the model learnt from and what `data` trains and validates on."""
    seen, doubt = Learnt.of(provenances, train_fingerprints(data)).among(field, field.splits.values())
    listed = [photo for split in field.splits.values() for photo in split]
    every = [photo for photo in listed if photo not in seen]
    # Copies are sought class by class, and two sets may spell a class differently.
    spelling = {name_key(label): label for label in field.classes}
    known = [
        replace(photo, label=spelling.get(name_key(photo.label), photo.label))
        for photo in ((*data.train, *data.val) if data else ())
    ]
    new, kept = counted_once(every, known, survey(every, known).copies)
    # The counts include the copies that opening the set has already left out.
    total, learnt = (
        len({copy for photo in each for copy in field.copies.get(photo, (photo,))})
        for each in (listed, set(listed) - set(new))
    )
    if not kept:
        raise InputError(
            f"No field photo is left to score: the model learnt from all {total:,}, or from copies of "
            "them. Give --field photos that are new to it."
        )
    return kept, left_out_notes("field", total, len(kept), learnt, LEARNT) + doubt
