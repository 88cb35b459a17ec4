"""The one cache, for what edgeleaf can make again. Entries are keyed by content, and checked when read."""

import functools
import hashlib
import os
from collections.abc import Callable
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from edgeleaf_export.files import whole_file

PACKAGES = ("edgeleaf", "edgeleaf_export", "edgeleaf_runtime")
LIBRARIES = ("pillow", "opencv-python-headless", "numpy", "keras", "openvino")  # they shape what is cached
CHECKSUM_BYTES = 32


def cache_folder(name: str) -> Path:
    folder = Path(os.environ.get("EDGELEAF_CACHE") or platformdirs.user_cache_dir("edgeleaf")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def cache_key(*parts: object) -> str:
    """`parts` are settings and hashes of content, each whole in its repr: never a path, time or array."""
    return hashlib.sha256(repr((_code_version(), parts)).encode()).hexdigest()


def entry(folder: Path, *parts: object) -> Path:
    return folder / cache_key(folder.name, *parts)


def load(path: Path) -> bytes | None:
    """None if the entry is absent, damaged, or was made for another key."""
    try:
        with path.open("rb") as file:
            checksum, data = file.read(CHECKSUM_BYTES), file.read()
    except OSError:
        return None
    return data if checksum == _checksum(path, data) else None


def save(path: Path, data: bytes) -> None:
    with whole_file(path) as draft, draft.open("wb") as file:
        file.writelines([_checksum(path, data), data])


def remember(folder: Path, key: object, make: Callable[[], bytes]) -> bytes:
    """What `make` gave when it was last called for this key."""
    path = entry(folder, key)
    if (data := load(path)) is None:
        save(path, data := make())
    return data


def _checksum(path: Path, data: bytes) -> bytes:
    digest = hashlib.sha256(path.name.encode())
    digest.update(data)
    return digest.digest()


@functools.cache
def _code_version() -> str:
    """A hash of the source, since a version number stays the same between releases."""
    versions = [each.version for name in LIBRARIES for each in distributions(name=name)]
    digest = hashlib.sha256(repr(versions).encode())
    for spec in filter(None, map(find_spec, PACKAGES)):
        for file in sorted(Path(str(spec.origin)).parent.rglob("[!.]*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()
