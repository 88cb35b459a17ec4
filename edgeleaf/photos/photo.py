"""One photo, in a folder or inside a zip."""

import functools
import os
import threading
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from edgeleaf_runtime import InputError

MAX_BYTES = 512 << 20  # a 200-megapixel JPEG is about 60 MB
_opening = threading.Lock()


@dataclass(frozen=True, slots=True)
class Photo:
    label: str  # the class folder's name
    name: str  # what a message calls it
    stamp: str  # changes when the content does
    file: str  # the photo itself, or the zip that holds it
    member: str | None = None

    def read(self) -> bytes:
        try:
            if self.member is None:
                path = Path(self.file)
                self._check_size(path.stat().st_size)
                return path.read_bytes()
            archive = open_zip(self.file)
            info = archive.getinfo(self.member)
            self._check_size(info.file_size)
            with archive.open(info) as member:
                return member.read(info.file_size)  # a plain read() would unpack past the stated size
        except (OSError, EOFError, KeyError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"Cannot read {self.name}: {cause}. Replace or remove it.") from error

    def _check_size(self, size: int) -> None:
        if size > MAX_BYTES:
            raise InputError(f"Cannot read {self.name}: it is over {MAX_BYTES >> 20} MB. Save it smaller.")


def file_stamp(file: str) -> str:
    status = Path(file).stat()
    return f"{file}:{status.st_size}:{status.st_mtime_ns}"


def open_zip(file: str) -> zipfile.ZipFile:
    """A shared handle: parsing a big zip's directory takes far longer than reading one photo."""
    with _opening:
        # Keyed by process too, because a forked child would share the parent's file position.
        return _open_zip(file, file_stamp(file), os.getpid())


@functools.lru_cache(maxsize=4)
def _open_zip(file: str, _stamp: str, _process: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(file, metadata_encoding="utf-8")  # macOS writes UTF-8 without flagging it
