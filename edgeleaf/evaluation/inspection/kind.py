"""Tell a package from the other things that a path can be."""

import zipfile
from pathlib import Path

from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.manifest import MANIFEST

MODEL_FILES = {name for engine in ENGINES.values() for name in (*engine.files, *engine.reference_files)}


def is_package(path: Path) -> bool:
    """Even a damaged one. A manifest alone is not enough: sets of photos have them too."""
    if path.is_dir():
        return (path / MANIFEST).is_file() and any((path / name).is_file() for name in MODEL_FILES)
    if path.suffix.lower() == ".tflite":
        return True
    try:
        with zipfile.ZipFile(path) as archive:
            names = set(archive.namelist())
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False
    folders = [name.removesuffix(MANIFEST) for name in names if name.endswith(MANIFEST)]
    return any(folder + name in names for folder in folders for name in MODEL_FILES)
