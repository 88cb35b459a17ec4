"""One photo, in a folder or inside a zip."""

import functools
import hashlib
import os
import threading
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from edgeleaf_runtime import InputError
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.parallel import in_order
from edgeleaf_runtime.photo import Pixels, prepare

MAX_BYTES = 512 << 20  # a 200-megapixel JPEG is about 60 MB
_opening = threading.Lock()


@dataclass(frozen=True, slots=True)
class Photo:
    label: str  # the class's name
    name: str  # what a message calls it
    stamp: str  # a hash of its bytes, once it is in a set; empty if they cannot be read
    file: str  # the photo itself, or the zip that holds it
    member: str | None = None

    def read(self, most: int | None = None) -> bytes:
        try:
            if self.member is None:
                with open(self.file, "rb", buffering=0) as file:  # noqa: PTH123 (a Path is slow to make)
                    self._check_size(most or os.fstat(file.fileno()).st_size)
                    return file.read(most or -1)
            archive = open_zip(self.file)
            info = archive.getinfo(self.member)
            self._check_size(most or info.file_size)
            with archive.open(info) as member:
                return member.read(most or info.file_size)  # a plain read() would unpack past the stated size
        except (OSError, EOFError, KeyError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"Cannot read {self.name}: {cause}. Replace or remove it.") from error

    def pixels(self, size: Resize) -> Pixels:
        return prepare(self.read(), size, self.name)

    def problem(self) -> str | None:
        """Why it cannot be decoded, if it cannot."""
        try:
            self.pixels(Resize(8, 8))
        except InputError as error:
            return str(error)
        return None

    def _check_size(self, size: int) -> None:
        if size > MAX_BYTES:
            raise InputError(f"Cannot read {self.name}: it is over {MAX_BYTES >> 20} MB. Save it smaller.")


def stamped(photos: Sequence[Photo]) -> list[Photo]:
    """Every byte is read: a photo can be replaced without a change of size or time."""

    def stamp(photo: Photo) -> Photo:
        try:
            return replace(photo, stamp=hashlib.sha256(photo.read()).hexdigest()[:24])
        except InputError:
            return photo

    return list(in_order(stamp, photos))


def open_zip(file: str) -> zipfile.ZipFile:
    """A shared handle: parsing a big zip's directory takes far longer than reading one photo."""
    status = Path(file).stat()
    with _opening:
        # Keyed by process too, because a forked child would share the parent's file position.
        return _open_zip(
            file, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns), os.getpid()
        )


@functools.lru_cache(maxsize=4)
def _open_zip(file: str, _status: tuple[int, ...], _process: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(file, metadata_encoding="utf-8")  # macOS writes UTF-8 without flagging it
