"""What a user's model and its classes are called, and its licence."""

import ast
import os
import re
from contextlib import suppress
from pathlib import Path

from edgeleaf.photos import match_labels, read_labels
from edgeleaf.photos.names import GENERIC, name_key
from edgeleaf.publishing.privacy import public_name
from edgeleaf_export.frontends.files import TEACHABLE, Network
from edgeleaf_export.frontends.files.kinds import GRAPH, shown
from edgeleaf_export.frontends.preprocessing.makers import maker_of, teachable_labels
from edgeleaf_export.wording import some
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import LABELS

LABEL_KEYS = ("names", "labels", "classes", "class_names", "id2label")
LICENCE_KEYS = ("license", "licence", "model_license")
NO_LICENCE = "That of the source model, which its file does not state."


def whole(path: Path) -> Path:
    """A SavedModel is its folder, whichever way it was given."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 (resolve() would take a link's target for its name)
    return path.parent if path.name == GRAPH else path


def model_name(path: Path) -> str:
    path = whole(path)
    if not path.is_dir():
        return path.stem
    if path.name.isdecimal():  # TensorFlow Serving keeps versions: leaves/1
        return f"{public_name(path.parent, 'model')}-{path.name}"
    return re.sub(r"(?<=.)\.(saved_?model|model|tf|keras)$", "", public_name(path, "model"))


def licence_of(network: Network) -> str:
    stated = (network.metadata.get(key, "").strip() for key in LICENCE_KEYS)
    return shown(" ".join(next(filter(None, stated), NO_LICENCE).split()))


def class_names(
    path: Path, network: Network, given: tuple[str, ...] | None, folders: tuple[str, ...], notes: list[str]
) -> tuple[str, ...]:
    """The labels in the outputs' order: as given, as they came with the model, or from the class folders."""
    outputs = network.graph.shapes[network.graph.output.name][2]
    if given is not None:
        return _counted(given, outputs, "--labels")
    by_folder = len(folders) == outputs
    with suppress(*[InputError] * by_folder):  # the folders may know the classes by other names
        if found := _own_labels(whole(path), network, outputs, folders):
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


def _own_labels(
    path: Path, network: Network, outputs: int, folders: tuple[str, ...]
) -> tuple[tuple[str, ...], str] | None:
    """Labels that are evidently this model's, and where they are."""
    if len(labels := _in_metadata(network)) == outputs:
        return labels, "the model's metadata"
    beside = path.parent / LABELS
    files = [
        path / LABELS,
        path / "assets" / LABELS,
        *(path.parent / f"{path.stem}{mark}{LABELS}" for mark in "._-"),
    ]
    if maker_of(path, network) == TEACHABLE and teachable_labels(path):
        files.append(beside)
    if file := next(filter(Path.is_file, files), None):
        return _counted(read_labels(file), outputs, str(file)), "the model's own labels file"
    with suppress(InputError):  # any other labels.txt is absent or another model's, unless the folders agree
        labels = _counted(read_labels(beside), outputs, LABELS) if beside.is_file() else ()
        telling = 2 * len(folders) > outputs or not GENERIC.issuperset(map(name_key, folders))
        if labels and telling and match_labels(folders, labels) is not None:
            return labels, f"{LABELS}, beside the model, which the class folders bear out"
    return None


def _in_metadata(network: Network) -> tuple[str, ...]:
    """A list or a mapping from numbers, written as Python or JSON."""
    for text in filter(None, map(network.metadata.get, LABEL_KEYS)):
        with suppress(ValueError, SyntaxError, TypeError, AttributeError, RecursionError, MemoryError):
            names = ast.literal_eval(text)  # only reads literals
            if isinstance(names, dict):
                names = [names[number] for number in sorted(names, key=int)]
            labels = tuple(shown(" ".join(name.split())) for name in names)
            if isinstance(names, list) and all(labels) and len(set(map(name_key, labels))) == len(labels):
                return labels
    return ()


def _counted(labels: tuple[str, ...], outputs: int, source: str) -> tuple[str, ...]:
    if len(labels) != outputs:
        raise InputError(
            f"{source} lists {len(labels)} names, and the model has {outputs} classes. "
            "Give --labels a file with one name for each output, in their order."
        )
    return labels
