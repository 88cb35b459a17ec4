"""Where a command may write: it replaces only edgeleaf's own earlier output for the same source."""

import itertools
import logging
import os
import tempfile
from collections.abc import Callable, Iterator, Set
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock

from edgeleaf.publishing.digests import DIGEST, digest
from edgeleaf_export.cache import cache_folder
from edgeleaf_runtime.errors import InputError

log = logging.getLogger(__name__)

Recorded = Callable[[Path], Set[str]]  # the sources of what is at a path; empty if nothing would be lost
UNKNOWN = frozenset({"unknown"})


def recorded_in(path: Path) -> Set[str]:
    """The digests written in a file."""
    if not os.path.lexists(path):
        return set()
    with suppress(OSError):
        if path.is_file():
            return {each.decode() for each in DIGEST.findall(path.read_bytes())} or UNKNOWN
        if not any(path.iterdir()):
            return set()
    return UNKNOWN


@contextmanager
def claim(
    path: Path, sources: Set[str], *, given: bool, folder: bool = False, recorded: Recorded = recorded_in
) -> Iterator[Callable[[], Path]]:
    """Reserve a place before the work starts, against other runs too. With no `sources`, nothing is replaced.

    If `path` is taken, a default name moves on to NAME-2, and one that the user has `given` is refused. Call
    the yielded function just before writing: it finds another place if this one was taken during the work.
    """
    suffix = "" if folder else path.suffix
    stem, place = path.name.removesuffix(suffix), path

    def usable(each: Path) -> bool:
        return recorded(each) <= sources and (folder or not each.is_dir())

    def reserve(each: Path) -> bool:
        with suppress(filelock.Timeout):
            lock = filelock.FileLock(cache_folder("locks") / digest(str(each.resolve())), blocking=False)
            return bool(locks.enter_context(lock))
        return False

    def choose() -> Path:
        numbered = (path.parent / f"{stem or 'output'}-{number}{suffix}" for number in itertools.count(2))
        found = next(each for each in itertools.chain([path], numbered) if usable(each) and reserve(each))
        if found != path:
            log.warning("Writing %s, because %s is already taken.", found, path)
        return found

    def current() -> Path:
        nonlocal place
        place = place if usable(place) else choose()
        return place

    check_writable(path if folder and given and not path.is_file() else path.parent)
    with ExitStack() as locks:
        if given and not usable(path):
            raise InputError(
                f"{path} exists, and edgeleaf replaces only its own earlier output for the same model and "
                "photos, and never a trained model. Move or delete it, or choose another --out."
            )
        if given and not reserve(path):
            raise InputError(f"Another run is writing {path}. Wait for it, or choose another --out.")
        place = path if given else choose()
        yield current


def check_writable(folder: Path) -> None:
    """The folder need not exist yet, and is not made."""
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        cause = "it is a file" if nearest.is_file() else error.strerror
        raise InputError(f"Cannot write in {nearest}: {cause}. Choose another --out.") from error
