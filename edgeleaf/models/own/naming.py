"""What a user's model and its classes are called."""

import re
from contextlib import suppress
from pathlib import Path

from edgeleaf.photos import match_labels, read_labels
from edgeleaf.photos.names import GENERIC, name_key
from edgeleaf.publishing.privacy import public_name
from edgeleaf_export.frontends import About, whole
from edgeleaf_export.wording import some
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import LABELS


def model_name(path: Path) -> str:
    path = whole(path)
    if not path.is_dir():
        return path.stem
    if path.name.isdecimal():  # TensorFlow Serving keeps versions: leaves/1
        return f"{public_name(path.parent, 'model')}-{path.name}"
    return re.sub(r"(?<=.)\.(saved_?model|model|tf|keras)$", "", public_name(path, "model"))


def class_names(
    about: About, outputs: int, given: tuple[str, ...] | None, folders: tuple[str, ...], notes: list[str]
) -> tuple[str, ...]:
    """The labels in the outputs' order: as given, as they came with the model, or from the class folders."""
    if given is not None:
        return _counted(given, outputs, "--labels")
    by_folder = len(folders) == outputs
    with suppress(*[InputError] * by_folder):  # the folders may know the classes by other names
        if found := _own_labels(about, outputs, folders):
            labels, where = found
            if not by_folder or match_labels(folders, labels) is not None:
                notes.append(f"The labels are those in {where}.")
                return labels
    if by_folder:
        notes.append("The labels are the class folders' names in sorted order. --labels gives another order.")
        return tuple(sorted(folders))
    if folders:
        raise InputError(
            f"The model has {outputs} classes, and the photos have {len(folders)}: {some(folders)}. "
            "Name all the model's classes, in its outputs' order, with --labels FILE."
        )
    notes.append("The classes are only numbered. Name them with --labels FILE.")
    return tuple(f"class {number}" for number in range(outputs))


def _own_labels(about: About, outputs: int, folders: tuple[str, ...]) -> tuple[tuple[str, ...], str] | None:
    """Labels that are evidently this model's, and where they are."""
    for labels in about.label_lists:
        if all(labels) and len(labels) == len(set(map(name_key, labels))) == outputs:
            return labels, "the model's metadata"
    if file := about.labels_file:
        return _counted(read_labels(file), outputs, str(file)), "the model's own labels file"
    beside = about.path.parent / LABELS
    with suppress(InputError):  # any other labels.txt is absent or another model's, unless the folders agree
        labels = _counted(read_labels(beside), outputs, LABELS) if beside.is_file() else ()
        telling = 2 * len(folders) > outputs or not GENERIC.issuperset(map(name_key, folders))
        if labels and telling and match_labels(folders, labels) is not None:
            return labels, f"{LABELS}, beside the model, which the class folders bear out"
    return None


def _counted(labels: tuple[str, ...], outputs: int, source: str) -> tuple[str, ...]:
    if len(labels) != outputs:
        raise InputError(
            f"{source} lists {len(labels)} names, and the model has {outputs} classes. "
            "Give --labels a file with one name for each output, in their order."
        )
    return labels
