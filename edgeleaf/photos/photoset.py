"""A set of photos, checked and split."""

import logging
import os
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from edgeleaf.photos.copies.survey import Copies, Survey, survey
from edgeleaf.photos.layouts.class_folders import EXPECTED, UNSPLIT
from edgeleaf.photos.layouts.layout import find_layout
from edgeleaf.photos.layouts.listing import list_set
from edgeleaf.photos.leaks import conflict_notes, counted_once, leak_notes, left_out_notes
from edgeleaf.photos.photo import Photo, stamped
from edgeleaf.photos.splitting import group, group_split
from edgeleaf_export.wording import count, some
from edgeleaf_runtime import InputError

MAX_CLASS = 100_000  # a class is compared in memory
MAX_LISTED = 20
log = logging.getLogger(__name__)
_logged: set[tuple[Path, str]] = set()  # one command may open a set several times


@dataclass(frozen=True)
class PhotoSet:
    classes: tuple[str, ...]
    train: tuple[Photo, ...]
    val: tuple[Photo, ...]
    test: tuple[Photo, ...]
    notes: tuple[str, ...] = ()  # counts and class names only, since they go into reports that are passed on
    details: tuple[str, ...] = ()  # the sentences that name files, for the terminal
    copies: Copies = field(default_factory=dict, compare=False, repr=False)

    @property
    def splits(self) -> dict[str, tuple[Photo, ...]]:
        return {"train": self.train, "val": self.val, "test": self.test}


@dataclass(frozen=True)
class Checked:
    photos: PhotoSet  # every readable photo
    counted: PhotoSet  # val and test hold one photo of each group of copies, and no leaked one
    found: Survey
    given: tuple[str, ...]  # the splits that the set has folders for


def open_photos(path: str | os.PathLike[str], *, split: bool = True, one_class: bool = False) -> PhotoSet:
    """Open a folder or zip of class folders, and make the splits that it lacks.

    With `split=False`, a set that has no split folders comes back whole in `test`. `one_class` lets a set of
    a single class through, for a model that is already trained. `val` and `test` hold one photo of each group
    of copies, and none that has a copy in an earlier split.
    """
    path = Path(path).expanduser()
    checked = check_photos(path, split=split, one_class=one_class)
    photos = checked.counted
    for note in photos.notes + photos.details:
        if (path, note) not in _logged:
            _logged.add((path, note))
            log.warning("%s", note)
    if split and checked.photos.val and not photos.val:
        raise InputError(
            f"No validation photo of {path} is left: each is a copy of a training photo. "
            "Put new photos in its validation folder, or remove that folder and one is made."
        )
    return photos


def check_photos(path: Path, *, split: bool = True, one_class: bool = False) -> Checked:
    """As `open_photos`, with all that was found out, for a caller that shows the notes itself."""
    layout = find_layout(list_set(path))
    if len(layout.classes) < 2 and not one_class:
        raise InputError(f"{path} has only one class, {some(layout.classes)}. {EXPECTED}")
    splits, notes = {name: stamped(photos) for name, photos in layout.splits.items()}, list(layout.notes)
    if UNSPLIT in splits:
        splits = {"train" if split else "test": splits[UNSPLIT]}
    elif list(splits) == ["val"]:
        splits = {"test": splits["val"]}
        notes.append("The set has only validation photos, so they serve as the test split.")

    everything = [photo for name in ("train", "val", "test") for photo in splits.get(name, ())]
    label, size = Counter(photo.label for photo in everything).most_common(1)[0]
    if size > MAX_CLASS:
        raise InputError(f"The class {label} has {size:,} photos; the limit is {MAX_CLASS:,}. Pass a sample.")
    # Copies inside train do no harm, unless its photos are still to be split.
    settled = splits["train"] if len(splits) == 3 else []
    found = survey(everything[len(settled) :], settled)
    splits = {name: [photo for photo in each if photo not in found.problems] for name, each in splits.items()}
    if unreadable := set(layout.classes) - {photo.label for photo in splits.get("train", found.readable)}:
        first = next(photo for photo in everything if photo.label == min(unreadable))
        raise InputError(f"The class {first.label} has no readable photos. {found.problems[first]}")
    if found.problems:
        notes.append(f"Skipped {count(len(found.problems), 'unreadable photo')}.")
    details = [*layout.details, *_unreadable_details(found)]
    if "train" in splits and (missing := [name for name in ("val", "test") if not splits.get(name)]):
        notes += _make_splits(splits, missing, layout.classes, found)
    train, val, test = (tuple(splits.get(name, ())) for name in ("train", "val", "test"))
    for name, seen, where in ("val", train, "train"), ("test", train + val, "train or val"):
        photos = splits.get(name, [])
        new, splits[name] = counted_once(photos, seen, found.copies)
        leaked = len(photos) - len(new)
        notes += left_out_notes(name, len(photos), len(splits[name]), leaked, f"with a copy in {where}")
    for note, example in (*leak_notes(splits, found), *conflict_notes(found)):
        notes.append(note)
        details.append(example)
    whole = PhotoSet(layout.classes, train, val, test, tuple(notes), tuple(details), found.copies)
    given = tuple(name for name in layout.splits if name != UNSPLIT)
    return Checked(whole, replace(whole, val=tuple(splits["val"]), test=tuple(splits["test"])), found, given)


def _unreadable_details(found: Survey) -> list[str]:
    rest = [photo.name for photo in found.problems][MAX_LISTED:]
    return list(found.problems.values())[:MAX_LISTED] + (
        [f"Also unreadable: {some(rest, 200)}."] if rest else []
    )


def _make_splits(
    splits: dict[str, list[Photo]], missing: list[str], classes: tuple[str, ...], found: Survey
) -> list[str]:
    pool = splits["train"]
    groups = group(pool, found)
    sides = group_split(groups, missing)
    for name in "train", *missing:
        splits[name] = [photo for photo in pool if sides[photo] == name]
    made = " and ".join(f"{name} ({count(len(splits[name]), 'photo')})" for name in missing)
    notes = [f"Made {made} automatically, leaving {len(splits['train']):,} to train on."]
    if joined := [len(members) for members in groups if len(members) > 1]:
        notes[0] += (
            f" Kept copies and bursts together: {sum(joined):,} photos in {count(len(joined), 'group')}."
        )
    for name in missing:
        if absent := sorted(set(classes) - {photo.label for photo in splits[name]}):
            notes.append(f"Too few photos to put any in {name}: {some(absent)}.")
    return notes
