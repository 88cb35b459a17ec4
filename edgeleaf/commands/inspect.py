"""Look inside a set of photos or a package."""

from pathlib import Path

from edgeleaf.commands.paths import StrPath
from edgeleaf.evaluation.inspection.kind import is_package
from edgeleaf.evaluation.inspection.results import PackageInspection, PhotosInspection
from edgeleaf_runtime import InputError


def inspect(path: StrPath) -> PhotosInspection | PackageInspection:
    """A package's damaged files are listed in the result, not raised."""
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"No photos or package at {path}. Check the path.")
    if is_package(path):  # each kind has its own slow imports
        from edgeleaf.evaluation.inspection.package import inspect_package

        return inspect_package(path)
    if path.suffix.lower() in (".keras", ".h5", ".onnx"):
        raise InputError(
            f"{path} is a model. Score it with edgeleaf evaluate, or export it and inspect the package."
        )
    from edgeleaf.evaluation.inspection.photos import inspect_photos

    return inspect_photos(path)
