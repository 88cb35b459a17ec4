"""What a model's file, and the files that came with it, say of its maker, labels and licence."""

import ast
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from edgeleaf_runtime.manifest import LABELS

GRAPH = "saved_model.pb"
TEACHABLE, ULTRALYTICS = "Teachable Machine", "Ultralytics"
TEACHABLE_FILES = ("keras_model.h5", "model.savedmodel")
LABEL_KEYS = ("names", "labels", "classes", "class_names", "id2label")
LICENCE_KEYS = ("license", "licence", "model_license")
NO_LICENCE = "That of the source model, which its file does not state."


def whole(path: Path) -> Path:
    """A SavedModel is its folder, whichever way it was given."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 (resolve() would take a link's target for its name)
    return path.parent if path.name == GRAPH else path


def shown(text: object) -> str:
    """Text from a file, fit for one line of a terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in str(text)[:200])


@dataclass(frozen=True)
class About:
    path: Path = Path()  # the whole model's
    metadata: dict[str, str] = field(default_factory=dict)  # by lower-case keys

    @property
    def maker(self) -> str:
        """A tool that always prepares photos in one way, or nothing."""
        if (author := self.metadata.get("author", "")) in (TEACHABLE, ULTRALYTICS):
            return author
        if self.metadata.get("task") == "classify" and "names" in self.metadata:
            return ULTRALYTICS
        return TEACHABLE if self.path.name.lower() in TEACHABLE_FILES and self._numbered_labels else ""

    @property
    def licence(self) -> str:
        stated = (self.metadata.get(key, "").strip() for key in LICENCE_KEYS)
        return shown(" ".join(next(filter(None, stated), NO_LICENCE).split()))

    @property
    def label_lists(self) -> list[tuple[str, ...]]:
        """Those in the metadata: each a list or a mapping from numbers, written as Python or JSON."""
        lists = []
        for text in filter(None, map(self.metadata.get, LABEL_KEYS)):
            with suppress(ValueError, SyntaxError, TypeError, AttributeError, RecursionError, MemoryError):
                names = ast.literal_eval(text)  # only reads literals
                if isinstance(names, dict):
                    names = [names[number] for number in sorted(names, key=int)]
                if isinstance(names, list):
                    lists.append(tuple(shown(" ".join(name.split())) for name in names))
        return lists

    @property
    def labels_file(self) -> Path | None:
        """One that is evidently this model's."""
        path = self.path
        files = [path / LABELS, path / "assets" / LABELS]
        files += [path.parent / f"{path.stem}{mark}{LABELS}" for mark in "._-"]
        if self.maker == TEACHABLE and self._numbered_labels:
            files.append(path.parent / LABELS)
        return next(filter(Path.is_file, files), None)

    @property
    def _numbered_labels(self) -> bool:
        """Whether the labels beside the model are numbered as Teachable Machine numbers them."""
        file = self.path.parent / LABELS
        if not file.is_file():
            return False
        with file.open("rb") as lines:
            return bool(re.match(rb"0 .+\n1 ", lines.read(1024)))
