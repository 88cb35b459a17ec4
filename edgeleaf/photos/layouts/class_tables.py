"""Photos whose classes are in a CSV of file and label, as Kaggle publishes them."""

import csv
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePath

from edgeleaf.photos.label_files import labels_from_json
from edgeleaf.photos.layouts.class_folders import UNSPLIT
from edgeleaf.photos.layouts.listing import SUFFIXES, Folder, Parts, is_own_output
from edgeleaf.photos.layouts.tables import TABLE_SUFFIXES, is_label_heading, read_rows
from edgeleaf.photos.names import SPLITS, name_key, split_in, split_of
from edgeleaf.photos.photo import Photo
from edgeleaf_export.wording import some
from edgeleaf_runtime import InputError

BITS = {"": 0, "0": 0, "false": 0, "1": 1, "true": 1}


@dataclass(frozen=True)
class _Place:
    photo: Photo
    folders: Parts  # from the set's root
    split: str | None  # as those folders name it


_Index = dict[str, list[_Place]]
_Columns = list[tuple[str, tuple[str, ...]]]  # each with its heading


@dataclass(frozen=True)
class _Row:
    file: str
    label: str
    split: str | None
    place: _Place | None  # None if the set lacks the file


def from_tables(root: Folder) -> tuple[dict[str, list[Photo]], list[str]]:
    """Each split's photos, and the files that are listed but absent. Nothing if folders are the classes."""
    if len(root.folders) == 1 and not (root.photos or root.other_files or split_of(*root.folders)):
        return from_tables(*root.folders.values())  # a wrapping folder's name says nothing
    tables = [(parts, file) for parts, each in root.walk() for file in each.other_files if _may_label(file)]
    index = _index(root) if tables else {}
    rows = [row for parts, file in tables for row in _read(file, parts, index, root)]
    renamed = _names_of_numbers({row.label for row in rows}, root.all_other_files())
    spelled: dict[str, str] = {}
    labels: dict[_Place, str] = {}
    sides: dict[_Place, str] = {}
    for row in rows:
        if not row.place:
            continue
        label = spelled.setdefault(name_key(row.label), renamed.get(row.label, row.label))
        for known, value in (labels, label), (sides, row.split):
            if value and known.setdefault(row.place, value) != value:
                raise InputError(
                    f"{row.place.photo.name} is listed as both {known[row.place]} and {value}. "
                    "Keep one CSV row for each photo."
                )
    found = defaultdict(list)
    for place in sorted(labels, key=lambda each: (labels[each], each.photo.name)):
        found[sides.get(place) or place.split or UNSPLIT].append(replace(place.photo, label=labels[place]))
    if len(found) > 1 and UNSPLIT in found:
        found["train"] += found.pop(UNSPLIT)
    splits = {split: found[split] for split in (*SPLITS, UNSPLIT) if split in found}
    return splits, sorted({row.file for row in rows if not row.place})


def _may_label(file: Photo) -> bool:
    name = PurePath(file.name).name.lower()
    # A sample submission lists the unlabelled photos with made-up answers.
    return name.endswith(TABLE_SUFFIXES) and "submission" not in name and not is_own_output(file)


def _parts(path: str) -> list[str]:
    return unicodedata.normalize("NFC", path).lower().replace("\\", "/").split("/")


def _split_at(folders: Parts) -> str | None:
    return next(filter(None, map(split_in, reversed(folders))), None)


def _index(root: Folder) -> _Index:
    """The photos by name with and without its extension, and by folder and name."""
    index: _Index = defaultdict(list)
    for parts, folder in root.walk():
        split = _split_at(parts)
        parent = f"{parts[-1].lower() if parts else ''}/"
        for name, photo in folder.photos:
            place = _Place(photo, parts, split)
            index[parent] = []  # marks a folder that a row may name
            for key in {name.lower(), PurePath(name).stem.lower()}:
                index[key].append(place)
                index[parent + key].append(place)
    return dict(index)


def _named(cell: str, index: _Index) -> list[_Place]:
    *folders, name = _parts(cell)
    parent = f"{folders[-1]}/" if folders and f"{folders[-1]}/" in index else ""
    return index.get(parent + name, [])


def _read(table: Photo, home: Parts, index: _Index, root: Folder) -> list[_Row]:
    """Its labelled rows, or none if it is about something other than the photos' classes."""
    files, columns = _columns(table, index)
    sides = [cells for _, cells in columns if all(map(split_of, set(cells)))]
    columns = [(heading, cells) for heading, cells in columns if cells not in sides]
    splits = list(map(split_of, sides[0])) if sides else [split_in(PurePath(table.name).stem)] * len(files)
    matches = [_nearest(file, split, home, index) for file, split in zip(files, splits, strict=True)]
    lying = {row: places[0].folders for row, places in enumerate(matches) if places}
    folders = set(lying.values())
    if not folders or any(
        all(name_key(cells[row]) in map(name_key, parts) for row, parts in lying.items())
        for _, cells in columns
    ):
        return []  # a column repeats the class folders' names
    # With one folder for each split, no folder can be a class.
    sizes = Counter(_split_at(parts) for parts, folder in root.walk() if parts and folder.photos)
    flat = all(sizes[_split_at(parts)] <= 1 for parts in folders)
    labels = evident = _labels(table, files, columns, unheaded=False)
    if not evident and (flat or (len(folders) == 1 and home not in folders)):
        labels = _labels(table, files, columns, unheaded=True)
    held = {(parts, name_key(labels[row])) for row, parts in lying.items() if labels and labels[row]}
    if len(held) <= len(dict(held)):  # the folders say as much, or every answer is the same
        return []
    shards = {re.sub(r"\d", "", "/".join(parts)) for parts in folders}  # images_1 and images_2 are one folder
    if not flat and not (evident and len(shards) == 1):
        raise InputError(
            f"Cannot tell whether {table.name} or the folders give the classes. Move the CSV away to use "
            "the folders. To use the CSV, head its column of classes 'label', and keep one photo folder."
        )
    if "\ufffd" in "".join((*files, *labels)):
        raise InputError(f"{table.name} is not UTF-8 text. Save it as CSV in UTF-8.")
    if both := next((places for places in matches if places[1:]), None):
        raise InputError(
            f"A row of {table.name} could mean {both[0].photo.name} or {both[1].photo.name}. "
            "Pass a folder that holds only one of them, or give each file's path in the CSV."
        )
    listed = zip(files, labels, splits, matches, strict=True)
    return [
        _Row(file, label, split, next(iter(places), None)) for file, label, split, places in listed if label
    ]


def _columns(table: Photo, index: _Index) -> tuple[Sequence[str], _Columns]:
    """The column that names photos, and the others."""
    try:
        rows = read_rows(table.read().decode("utf-8-sig", "replace"))  # an unrelated table may be anything
    except csv.Error:
        return (), []

    def likeness(column: Sequence[str]) -> tuple[bool, int, bool]:
        # Row numbers and numbered labels also match photos such as 1.jpg, but less well.
        found = {cell for cell in set(column) if _named(cell, index)}
        return any(cell.lower().endswith(SUFFIXES) for cell in found), len(found), bool(column[0])

    scores = [likeness(column) for column in zip(*rows, strict=True)]
    if len(scores) < 2 or not max(scores)[1]:
        return (), []
    at = scores.index(max(scores))
    start = next(number for number, row in enumerate(rows) if _named(row[at], index))
    above = [row for row in rows[:start] if row[at] and sum(map(bool, row)) > 1]  # without any title
    header = above.pop(0) if above and not above[0][at].lower().endswith(SUFFIXES) else [""] * len(scores)
    body = above + [row for row in rows[start:] if row[at] and row != header]
    columns = list(zip(header, zip(*body, strict=True), strict=True))
    return columns.pop(at)[1], columns


def _nearest(cell: str, split: str | None, home: Parts, index: _Index) -> list[_Place]:
    """The photos that a row may mean, where several folders use the same names."""
    *written, _ = _parts(cell)
    ranked = defaultdict(list)
    for place in _named(cell, index):
        if (split, place.split) != ("train", "test"):  # unlabelled photos may reuse a missing one's name
            shared = sum(a == b.lower() for a, b in zip(written[::-1], place.folders[::-1], strict=False))
            ranked[shared, place.folders[: len(home)] == home, place.split == (split or "train")].append(
                place
            )
    return ranked[max(ranked)] if ranked else []


def _labels(table: Photo, files: Sequence[str], columns: _Columns, unheaded: bool) -> Sequence[str]:
    """Each row's label: from the column that is headed so, from one-hot columns, or from the only other."""
    # A column that never repeats holds row numbers, or is a numbered list of the classes.
    repeating = [(heading, cells) for heading, cells in columns if len(set(cells)) < len(cells)]
    headed = [
        each for each in (repeating if "".join(files).isdecimal() else columns) if is_label_heading(each[0])
    ]
    bits = {name: cells for name, cells in columns if name and set(map(str.lower, cells)) <= BITS.keys()}
    marked = [
        [name for name, cell in zip(bits, row, strict=True) if BITS[cell.lower()]]
        for row in zip(*bits.values(), strict=True)
    ]
    if not headed and len(bits) > 1 and 2 * sum(len(each) == 1 for each in marked) > len(files):
        for file, each in zip(files, marked, strict=True):
            if len(each) != 1:
                raise InputError(
                    f"{table.name} gives {file} {len(each)} classes, and a photo must have one. "
                    "Correct or remove that row."
                )
        return [each[0] for each in marked]
    varied = [
        (heading, cells) for heading, cells in (repeating if unheaded else headed) if len(set(cells)) > 1
    ]
    choices = [cells for _, cells in varied]
    # A class's number and its name say the same.
    if len({len(set(cells)) for cells in (*choices, list(zip(*choices, strict=True)))}) > 1:
        raise InputError(
            f"Cannot tell which column of {table.name} holds the classes: "
            f"{some([heading or cells[0] for heading, cells in varied])}. Head only that column 'label'."
        )
    return min(choices, key=lambda cells: "".join(cells).isdecimal(), default=())


def _names_of_numbers(labels: set[str], files: list[Photo]) -> dict[str, str]:
    """For classes that are numbered from 0, their names in a JSON file of the set."""
    numbers = [str(number) for number in range(len(labels))]
    for file in files if labels and labels == set(numbers) else ():
        if file.name.lower().endswith(".json"):
            with suppress(ValueError, RecursionError):  # it is about something else
                names = labels_from_json(file.read().decode("utf-8-sig"))
                if len(set(filter(None, map(name_key, names)))) == len(names):
                    return dict(zip(numbers, names, strict=True))
    return {}
