"""What a user's model and its classes are called, which its file does not say."""

import os
import re
from contextlib import suppress
from pathlib import Path

from edgeleaf.photos import match_labels, read_labels
from edgeleaf.photos.wording import some
from edgeleaf_export.importers.files.kinds import GRAPH
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import LABELS


def _whole(path: Path) -> Path:
    """A SavedModel is its folder, whichever way it was given."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 (resolve() would take a link's target for its name)
    return path.parent if path.name == GRAPH else path


def model_name(path: Path) -> str:
    path = _whole(path)
    if not path.is_dir():
        return path.stem
    if path.name.isdecimal():  # TensorFlow Serving keeps versions: leaves/1
        return f"{path.parent.name}-{path.name}"
    return re.sub(r"(?<=.)\.(saved_?model|model|tf|keras)$", "", path.name)


def class_names(
    path: Path, outputs: int, given: tuple[str, ...] | None, folders: tuple[str, ...], notes: list[str]
) -> tuple[str, ...]:
    """The labels in the outputs' order: as given, from a file beside the model, or from the class folders."""
    if given is not None:
        return _counted(given, outputs, "--labels")
    path = _whole(path)
    files = [file for file in (path / LABELS, path.parent / LABELS) if file.is_file()]
    by_folder = len(folders) == outputs
    for file in files[:1]:
        with suppress(*[InputError] * by_folder):  # the file may be another model's
            labels = _counted(read_labels(file), outputs, str(file))
            if not by_folder or match_labels(folders, labels) is not None:
                notes.append(f"The labels are those in {file.name}, beside the model.")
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


def _counted(labels: tuple[str, ...], outputs: int, source: str) -> tuple[str, ...]:
    if len(labels) != outputs:
        raise InputError(
            f"{source} lists {len(labels)} names, and the model has {outputs} classes. "
            "Give --labels a file with one name for each output, in their order."
        )
    return labels
