"""Put a package in place whole, and never at the cost of anything else."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import filelock

from edgeleaf.cache import cache_folder
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.package import Package

Publish = Callable[[Mapping[str, bytes]], None]


@contextmanager
def destination(folder: Path) -> Iterator[Publish]:
    """Claim the folder before the long work starts, and yield the function that fills it."""
    folder = folder.resolve()
    if Path.cwd().is_relative_to(folder):
        raise InputError(f"--out {folder} holds the working folder. Name a new folder for the package.")
    draft, previous = (folder.with_name(f".{folder.name}.edgeleaf-{role}") for role in ("draft", "previous"))
    lock = filelock.FileLock(
        cache_folder("locks") / hashlib.sha256(bytes(folder)).hexdigest(), blocking=False
    )

    def tidy() -> None:
        """Also mends what a killed export left."""
        if previous.exists() and not folder.exists():
            previous.rename(folder)
        for leftover in (draft, previous):
            shutil.rmtree(leftover, ignore_errors=True)

    def publish(files: Mapping[str, bytes]) -> None:
        ours = _package_files(folder)
        if folder.exists():  # files that the user added to the package stay in it
            shutil.copytree(
                folder,
                draft,
                symlinks=True,
                dirs_exist_ok=True,
                ignore=lambda at, names: [
                    n for n in names if (Path(at) / n).relative_to(folder).as_posix() in {*ours, *files}
                ],
            )
        for name, content in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_bytes(content)
        if folder.exists():
            folder.rename(previous)
        draft.rename(folder)

    try:
        with lock:
            tidy()
            _package_files(folder)
            draft.mkdir(parents=True)  # fails now, not in ten minutes, if the place cannot be written
            try:
                yield publish
            finally:
                tidy()
    except filelock.Timeout as error:
        raise InputError(
            f"Another export is writing {folder}. Wait for it, or choose another --out."
        ) from error


def _package_files(folder: Path) -> set[str]:
    """The model files of the package that is there now."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return set()
    try:
        if folder.is_dir():
            return set(Package(folder).manifest.files)
    except InputError:
        pass
    raise InputError(
        f"{folder} exists and is not a package that this edgeleaf can replace. Choose another --out."
    )
