"""Which folders are splits and which are classes."""

from dataclasses import dataclass, replace

from edgeleaf.photos.listing import Folder
from edgeleaf.photos.names import name_key
from edgeleaf.photos.photo import Photo
from edgeleaf.photos.wording import count, some
from edgeleaf_runtime import InputError

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
UNSPLIT = "all"
_EXPECTED = "Put the photos in one folder per class, optionally under train/, val/ and test/."


@dataclass(frozen=True)
class Layout:
    classes: tuple[str, ...]
    splits: dict[str, list[Photo]]  # train, val and test as far as present, or UNSPLIT alone
    notes: list[str]  # counts and class names only, since reports are passed on
    details: list[str]  # sentences that name files, for the terminal alone


def read_layout(root: Folder, one_class: bool = False) -> Layout:
    everything = root.all_photos()
    if not everything:
        raise InputError(f"No photos in {root.name}. {_EXPECTED}")
    folders = {split: _class_folders(folder) for split, folder in _split_folders(_unwrap(root)).items()}
    folders = {
        split: each for split, each in folders.items() if any(f.all_photos() for _, f in each.values())
    }
    if not folders:
        raise InputError(f"The photos in {root.name} are not in class folders. {_EXPECTED}")
    labels = _labels(folders)
    if len(labels) < 2 and not one_class:
        raise InputError(f"{root.name} has only one class, {some(list(labels.values()))}. {_EXPECTED}")
    splits = {
        split: [
            replace(photo, label=labels[key])
            for key in sorted(each.keys() & labels.keys())
            for photo in each[key][1].all_photos()
        ]
        for split, each in folders.items()
    }

    notes = []
    used = {photo.name for photos in splits.values() for photo in photos}
    if loose := [photo.name for photo in everything if photo.name not in used]:
        notes.append(f"Left out {count(len(loose), 'photo')} outside the class folders: {some(loose)}.")
    classes = [folder for each in folders.values() for _, folder in each.values()]
    if nested := [inner.name for each in classes for inner in each.folders.values() if inner.all_photos()]:
        notes.append(f"Photos in subfolders count as the class folder above them: {some(nested, 3)}.")
    inside = [part for folder in classes for part in folder.descendants()]
    if others := sorted(name for part in inside for name in part.other_files):
        notes.append(f"Left out {count(len(others), 'file')} without a photo's extension: {some(others)}.")
    return Layout(tuple(sorted(labels.values())), splits, notes, [])


def split_of(name: str) -> str | None:
    return SPLIT_NAMES.get(name_key(name).removesuffix("set").removesuffix("data"))


def _unwrap(folder: Folder, through_splits: bool = False) -> Folder:
    """Step into a lone folder that holds more folders, as unpacking an archive leaves one."""
    # A folder of documents beside it does not count, but a bare one may be an empty class.
    filled = [
        (name, each) for name, each in folder.folders.items() if each.all_photos() or not each.other_files
    ]
    if len(filled) == 1:
        name, inner = filled[0]
        if inner.folders and (through_splits or not split_of(name) or any(map(split_of, inner.folders))):
            return _unwrap(inner, through_splits)
    return folder


def _split_folders(top: Folder) -> dict[str, Folder]:
    splits: dict[str, Folder] = {}
    others = []
    for name, folder in sorted(top.folders.items()):
        if not (split := split_of(name)):
            others += [name] if folder.all_photos() else []
        elif split in splits:
            raise InputError(f"{splits[split].name} and {folder.name} are both a {split} split. Merge them.")
        else:
            splits[split] = folder
    if splits and others and "train" not in splits:
        raise InputError(
            f"{top.name} mixes split folders ({some(list(splits))}) with others ({some(others)}). "
            "Move the class folders into train/."
        )
    return {split: _unwrap(splits[split], True) for split in ("train", "val", "test") if split in splits} or {
        UNSPLIT: top
    }


def _class_folders(parent: Folder) -> dict[str, tuple[str, Folder]]:
    found: dict[str, tuple[str, Folder]] = {}
    for name, folder in sorted(parent.folders.items()):
        if (key := name_key(name)) in found:
            raise InputError(f"{found[key][1].name} and {folder.name} name the same class. Merge them.")
        found[key] = name, folder
    return found


def _labels(folders: dict[str, dict[str, tuple[str, Folder]]]) -> dict[str, str]:
    """Each class's name as its first split spells it."""
    labels: dict[str, str] = {}
    for split, each in folders.items():
        for key, (name, folder) in each.items():
            if key in labels:
                continue
            if not folder.all_photos():
                raise InputError(f"The class folder {folder.name} has no photos. Add some, or remove it.")
            if split != "train" and "train" in folders:
                raise InputError(
                    f"{folder.name} is not among the training classes ({some(list(labels.values()), 12)}). "
                    "Rename it, or add training photos for it."
                )
            labels[key] = name
    return labels
