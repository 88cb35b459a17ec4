"""Classify photos and folders of photos with a package."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any, Literal, overload

from edgeleaf.commands.paths import StrPath
from edgeleaf.photos import find_photos
from edgeleaf.photos.layouts.listing import SUFFIXES
from edgeleaf_runtime import Classifier, InputError, Prediction
from edgeleaf_runtime.parallel import usable_cores

Source = StrPath | IO[bytes]  # a photo, a folder of them, or an open file
Sources = Source | Sequence[Source]
Answers = dict[Path | IO[bytes], Prediction | InputError]


@overload
def predict(
    package: StrPath,
    photos: Sources,
    *,
    engine: str | None = ...,
    threads: int = ...,
    together: Literal[True],
) -> Prediction: ...
@overload
def predict(
    package: StrPath,
    photos: Sources,
    *,
    engine: str | None = ...,
    threads: int = ...,
    together: Literal[False] = ...,
) -> Answers: ...
def predict(
    package: StrPath, photos: Sources, *, engine: str | None = None, threads: int = 1, together: bool = False
) -> Answers | Prediction:
    """Each photo's answer, or why it cannot be read: one broken file does not cost a folder its answers.

    With `together`, one answer for them all. An unreadable photo then raises: it may be the diseased leaf.
    """
    if Path(package).suffix.lower() in SUFFIXES and not Path(package).is_dir():
        raise InputError(f"{package} is a photo, not an edgeleaf package. Name the package first.")
    classifier = Classifier(package, engine, min(threads, usable_cores()))  # more would only wait, or crash
    given: Any = [photos] if isinstance(photos, str | os.PathLike) or hasattr(photos, "read") else photos
    paths = list(dict.fromkeys(path for each in given for path in _photos_at(each)))
    if together:
        return classifier.predict_together(paths)
    return dict(zip(paths, classifier.predict_many(paths, return_errors=True), strict=True))


def _photos_at(source: Source) -> Sequence[Path | IO[bytes]]:
    if not isinstance(source, str | os.PathLike):
        return [source]
    path = Path(source)
    if not path.exists():
        raise InputError(f"No photo or folder at {path}. Check the path.")
    found = find_photos(path) if path.is_dir() else [path]
    if not found:
        raise InputError(f"No photos in {path}. Give JPEG, PNG, WebP, BMP, TIFF or HEIC files.")
    return found
