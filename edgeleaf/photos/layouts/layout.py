"""A set's classes and splits, from its folders or from its CSV files."""

from dataclasses import dataclass

from edgeleaf.photos.layouts.class_folders import EXPECTED, from_folders
from edgeleaf.photos.layouts.class_tables import from_tables
from edgeleaf.photos.layouts.listing import Folder
from edgeleaf.photos.photo import Photo
from edgeleaf_export.wording import count, some
from edgeleaf_runtime import InputError


@dataclass(frozen=True)
class Layout:
    classes: tuple[str, ...]
    splits: dict[str, list[Photo]]  # train, val and test as far as present, or UNSPLIT alone
    notes: list[str]  # counts and class names only, since reports are passed on
    details: list[str]  # sentences that name files, for the terminal alone


def find_layout(root: Folder) -> Layout:
    """Reads no photo."""
    if not root.has_photos():
        raise InputError(f"No photos in {root.name}. {EXPECTED}")
    splits, absent = from_tables(root)
    where = "without a label in the CSV" if splits else "outside the class folders"
    splits, folders = (splits, []) if splits else from_folders(root)
    used = {photo.name for photos in splits.values() for photo in photos}
    loose = [photo.name for photo in root.all_photos() if photo.name not in used]
    nested = [inner.name for each in folders for inner in each.filled().values()]
    others = sorted(file.name for each in folders for file in each.all_other_files())
    findings = [
        (loose, f"Left out {count(len(loose), 'photo')} {where}.", "Left out"),
        (absent, f"The CSV lists {count(len(absent), 'photo')} that the set lacks.", "Not found"),
        (nested, f"The photos in {count(len(nested), 'subfolder')} count as the class above.", "Subfolders"),
        (others, f"Left out {count(len(others), 'file')} other than photos.", "Not photos"),
    ]
    return Layout(
        tuple(sorted({photo.label for photos in splits.values() for photo in photos})),
        splits,
        [note for names, note, _ in findings if names],
        [f"{title}: {some(names)}." for names, _, title in findings if names],
    )
