"""Know a model, a package or a set of photos by its content, wherever it lies."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path

from edgeleaf.evaluation.inspection.kind import is_package
from edgeleaf.models.names import NAMES
from edgeleaf.photos import Photo, PhotoSet
from edgeleaf_export import frontends
from edgeleaf_runtime.package import Package, sha256

DIGEST = re.compile(rb"edgeleaf-[0-9a-f]{32}")  # so that it can be found in any kind of file
SOURCE = "source_digest"  # the key in a package's provenance


def digest(*parts: object) -> str:
    return f"edgeleaf-{sha256(json.dumps(parts, sort_keys=True).encode())[:32]}"


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def photos_digest(*splits: Iterable[Photo]) -> str:
    return digest([sorted((photo.label, photo.stamp) for photo in split) for split in splits])


def package_digest(package: Package) -> str:
    return digest(package.manifest.files, package.manifest.labels)


def model_digest(model: str, photos: PhotoSet | None) -> str:
    """The photos count only for a named model, whose head they may train."""
    if model in NAMES:
        return digest(model, photos and photos_digest(*photos.splits.values()))
    if is_package(Path(model)):
        return package_digest(Package(model))
    return digest(sorted(map(_file_digest, frontends.model_files(Path(model)))))
