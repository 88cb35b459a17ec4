"""Photos with no labels, which only a teacher sees."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from edgeleaf.photos.copies.survey import survey
from edgeleaf.photos.layouts.listing import list_set
from edgeleaf.photos.photo import Photo, stamped
from edgeleaf_export.wording import count
from edgeleaf_runtime import InputError

MAX_UNLABELLED = 6000  # as many as a student trains on
LABEL = "unlabelled"


def open_unlabelled(
    path: Path, train: Sequence[Photo], held_out: Sequence[Photo], notes: list[str]
) -> list[Photo]:
    """The photos at any depth of a folder or zip, but for those that show a leaf which will be scored."""
    listed = list_set(path.expanduser()).all_photos()
    if not listed:
        raise InputError(f"{path} holds no photos. Give --unlabelled a folder or zip of them.")
    spread = [listed[at * len(listed) // MAX_UNLABELLED] for at in range(MAX_UNLABELLED)]
    sample, known = stamped(list(dict.fromkeys(spread))), {photo.stamp for photo in train}
    new = {photo.stamp: replace(photo, label=LABEL) for photo in sample if photo.stamp not in known}
    scored = [replace(photo, label=LABEL) for photo in held_out]
    found, shown = survey(scored, [*new.values()]), set(scored)
    leaked = shown | {photo for pair in found.alike if shown & {*pair} for photo in pair}
    kept = [photo for photo in new.values() if photo not in leaked and photo not in found.problems]
    unreadable = sum(photo in found.problems for photo in new.values())
    causes = {
        "beyond the limit": len(listed) - len(sample),
        "repeated or among the training photos": len(sample) - len(new),
        "unreadable": unreadable,
        "like a photo that is scored": len(new) - len(kept) - unreadable,
    }
    if left_out := ", ".join(f"{number:,} {cause}" for cause, number in causes.items() if number):
        notes.append(f"Of {count(len(listed), 'unlabelled photo')}, left out {left_out}.")
    if not kept:
        raise InputError(f"{notes[-1]} None is left. Give --unlabelled photos that are new.")
    return kept
