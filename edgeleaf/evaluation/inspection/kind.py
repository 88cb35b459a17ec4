"""Tell a package from the other things that a path can be."""

import zipfile
from contextlib import suppress
from importlib.resources.abc import Traversable
from pathlib import Path

from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.manifest import MANIFEST

MODEL_FILES = {name for engine in ENGINES.values() for name in (*engine.files, *engine.reference_files)}


def is_package(path: Path) -> bool:
    """Even a damaged one."""
    return (path.suffix.lower() == ".tflite" and not path.is_dir()) or package_folder(path) is not None


def package_folder(path: Path) -> Traversable | None:
    """The path, or a folder in that zip. A manifest is not enough: sets of photos have them too."""
    folders: list[Traversable] = [path]
    with suppress(OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        archive = zipfile.ZipFile(path)
        names = [name for name in archive.namelist() if name.endswith(MANIFEST)]
        folders = [zipfile.Path(archive, name.removesuffix(MANIFEST)) for name in names]
    for folder in folders:
        if (folder / MANIFEST).is_file() and any((folder / name).is_file() for name in MODEL_FILES):
            return folder
    return None
