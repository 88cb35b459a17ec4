"""Refuse a place that cannot be written now, rather than after the work."""

import os
import tempfile
from pathlib import Path

from edgeleaf_runtime import InputError


def check_writable(folder: Path) -> None:
    """The folder need not exist yet, and is not made."""
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        cause = "it is a file" if nearest.is_file() else error.strerror
        raise InputError(f"Cannot write in {nearest}: {cause}. Choose another --out.") from error
