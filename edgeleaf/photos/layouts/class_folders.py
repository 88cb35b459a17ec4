"""Which folders are splits and which are classes."""

import re
from dataclasses import replace
from itertools import permutations

from edgeleaf.photos.layouts.listing import Folder
from edgeleaf.photos.names import SPLITS, name_key, split_in, split_of
from edgeleaf.photos.photo import Photo
from edgeleaf_export.wording import some
from edgeleaf_runtime import InputError

UNSPLIT = "all"
EXPECTED = (
    "Put the photos in one folder per class, optionally under train/, val/ and test/, "
    "or add a UTF-8 CSV of file and label."
)


def from_folders(root: Folder) -> tuple[dict[str, list[Photo]], list[Folder]]:
    """Each split's labelled photos, and the class folders."""
    splits: dict[str, list[Photo]] = {}
    classes: list[Folder] = []
    labels: dict[str, str] = {}  # each class's name as its first split spells it
    for split, parent in _split_folders(_splits_on_top(_unwrap(root))).items():
        if not parent.filled():
            continue
        _check_depth(parent)
        for key, (name, folder) in sorted(_class_folders(parent).items()):
            if key not in labels and not folder.has_photos():
                raise InputError(f"The class folder {folder.name} has no photos. Add some, or remove it.")
            if key not in labels and split != "train" and "train" in splits:
                raise InputError(
                    f"{folder.name} is not among the training classes ({some(list(labels.values()), 12)}). "
                    "Rename it, or add training photos for it."
                )
            label = labels.setdefault(key, name)
            splits.setdefault(split, []).extend(replace(photo, label=label) for photo in folder.all_photos())
            classes.append(folder)
    if not splits:
        raise InputError(
            f"The photos in {root.name} are not in class folders, and no CSV labels them. {EXPECTED}"
        )
    return splits, classes


def _unwrap(folder: Folder, through_splits: bool = False) -> Folder:
    """Step into a lone folder that holds more folders, as unpacking an archive leaves one."""
    # A folder of documents beside it does not count, but a bare one may be an empty class.
    filled = [
        (name, each) for name, each in folder.folders.items() if each.has_photos() or not each.other_files
    ]
    if len(filled) == 1:
        name, inner = filled[0]
        if inner.folders and (through_splits or not split_of(name) or any(map(split_of, inner.folders))):
            return _unwrap(inner, through_splits)
    return folder


def _splits_on_top(top: Folder) -> Folder:
    """CLASS/SPLIT as SPLIT/CLASS. Any other layout comes back as it is."""
    classes = {name: _unwrap(folder) for name, folder in top.filled().items()}
    divided = [name for name, folder in classes.items() if any(map(split_in, folder.filled()))]
    if not divided or any(map(split_of, classes)) or all(map(split_in, classes)):
        return top
    if whole := [name for name in classes if name not in divided]:
        raise InputError(
            f"In {top.name}, some folders hold splits ({some(divided)}) and others do not ({some(whole)}). "
            "Pass the one folder that holds your set, or give every class the same splits."
        )
    turned = Folder(top.name)
    for label, folder in classes.items():
        for name, part in folder.filled().items():
            # Without its class's name, healthy/healthy_train is the same split as rust/rust_train.
            shared = split_of(name) or name_key(name).replace(name_key(label), "")
            split = turned.folders.setdefault(shared, Folder(f"{top.name}/*/{name}"))
            if split.folders.setdefault(label, part) is not part:
                raise InputError(
                    f"{split.folders[label].name} and {part.name} are the same split. Merge them."
                )
    return turned


def _split_folders(top: Folder) -> dict[str, Folder]:
    filled = top.filled()
    # A class may have a split's word in its name, but then it holds photos where a split holds folders.
    hinted = [name for name, each in filled.items() if each.folders or all(map(split_in, filled))]
    names: dict[str, str] = {}
    for split in SPLITS:
        found = [name for name in sorted(top.folders) if split_of(name) == split]
        found = [name for name in found if name in filled] or found
        found = found or [name for name in hinted if split_in(name) == split]
        if found[1:]:
            first, second = (top.folders[name].name for name in found[:2])
            raise InputError(f"{first} and {second} are both a {split} split. Merge them, or move one away.")
        if found:
            names[split] = found[0]
    splits = {split: _unwrap(top.folders[name], True) for split, name in names.items()}
    others = [name for name in filled if name not in names.values()]
    if splits and others and "train" not in splits:
        train = _unwrap(filled[others[0]], True)
        if others[1:] or not any(_subfolders(train) & _subfolders(each) for each in splits.values()):
            raise InputError(
                f"{top.name} mixes splits ({some(list(names.values()))}) with others ({some(others)}). "
                "Move the class folders into train/, or name the splits train, val and test."
            )
        splits = {"train": train} | splits  # whatever it is called, it holds the held-out splits' classes
    return splits or {UNSPLIT: top}


def _subfolders(folder: Folder) -> set[str]:
    """Their names' keys, if that is where most of its photos are."""
    return set(map(name_key, folder.filled())) if 2 * len(folder.photos) < len(folder.all_photos()) else set()


def _check_depth(parent: Folder) -> None:
    """Refuse folders that may be splits, versions or crops, with the classes one level further down."""
    filled = parent.filled()
    inside = {name: _subfolders(_unwrap(folder, True)) for name, folder in filled.items() if folder.folders}
    nested = {name: keys for name, keys in inside.items() if keys}
    divided = {name: keys for name, keys in nested.items() if len(keys) > 1}
    shared = any(divided[a] & nested[b] for a, b in permutations(nested, 2) if a in divided)
    # Subfolders of one class alone that are numbered are its plants or days.
    named = any(not re.search(r"\d", key) for keys in divided.values() for key in keys)
    if shared or (named and len(nested) == len(filled) > 1):
        first = min(divided, key=lambda name: len(filled[name].all_photos()))  # not an augmented version
        below = some(list(_unwrap(filled[first], True).filled()))
        raise InputError(
            f"Cannot tell which folders are the classes: {some(list(nested))} in {parent.name} "
            f"hold {'the same ' * shared}subfolders, such as {below}. "
            f"If they are versions of one set, pass one of them, such as {filled[first].name} "
            "(unpack a zip first). If they or their subfolders are splits, name those train, val and test. "
            "If they are crops, pass one, or use train --per-crop. "
            "If they are the classes, move the photos out of their subfolders."
        )


def _class_folders(parent: Folder) -> dict[str, tuple[str, Folder]]:
    found: dict[str, tuple[str, Folder]] = {}
    for name, folder in sorted(parent.folders.items()):
        if (key := name_key(name)) in found:
            raise InputError(f"{found[key][1].name} and {folder.name} name the same class. Merge them.")
        found[key] = name, folder
    return found
