"""Names and messages for files that are passed on. They say nothing of the user's folders or login."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edgeleaf.photos import Photo

# A folder's name may hold spaces, so a path runs on to its last separator.
_ABSOLUTE = re.compile(r"""(?<![^\s'"`(\[=])(?:[A-Za-z]:)?[/\\](?:[^\n'":,;]*[/\\])?[^\s'"]*[^\s'".,:;)]""")
_LOGIN = re.compile(r"(?<![\w.+-])(?!USER@)[\w.+-]+@(?=[\w\[])")


def public_name(path: str | os.PathLike[str], fallback: str = "the set") -> str:
    """A path as typed if it only leads down from the working folder, and otherwise its last part.

    The working folder, the home folder and those above them are called `fallback`.
    """
    path, home = Path(path), Path(os.path.expanduser("~"))  # noqa: PTH111 (Path.home() raises if there is none)
    whole = Path(os.path.abspath(path.expanduser()))  # noqa: PTH100 (a link keeps its own name)
    if any(each.resolve().is_relative_to(whole.resolve()) for each in (Path(), home)):
        return fallback
    return whole.name if path.anchor or {"..", "~", home.name} & set(path.parts) else path.as_posix()


def named_within(photos: Iterable[Photo], data: str | os.PathLike[str]) -> list[Photo]:
    """The photos, each called by its place in the folder or zip `data`."""
    root = Path(data).expanduser()
    return [replace(photo, name=Path(os.path.relpath(photo.name, root)).as_posix()) for photo in photos]


def redact(message: str) -> str:
    """Text from an engine, ssh or the system, without its absolute paths and user names."""
    for folder in (os.getcwd(), os.path.expanduser("~")):  # noqa: PTH109, PTH111
        if Path(folder).name:
            message = re.sub(rf"(?<![\w.]){re.escape(folder)}(?!\w)", " /folder", message)
    return _LOGIN.sub("", _ABSOLUTE.sub("[path]", message)).replace("  [path]", " [path]")
