"""Outputs that appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edgeleaf_runtime import InputError


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a draft path of the same name, which replaces `path` only if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".edgeleaf-") as folder:
        draft = Path(folder) / path.name
        yield draft
        draft.replace(path)


def check_writable(folder: Path) -> None:
    """Refuse now, rather than after the work. The folder need not exist yet, and is not made."""
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        cause = "it is a file" if nearest.is_file() else error.strerror
        raise InputError(f"Cannot write in {nearest}: {cause}. Choose another --out.") from error
