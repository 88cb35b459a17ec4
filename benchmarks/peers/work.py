"""One row's folder. Its model files have the names that they have in a package."""

import functools
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.peers.cases import AVX2, EXPORT, Case, Row
from edgeleaf.photos import Photo, PhotoSet, open_photos, stream
from edgeleaf_export import Array
from edgeleaf_export.files import whole_file
from edgeleaf_runtime.engines import ENGINES, Engine, Run
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.package import Package

INPUT = Resize(224, 224)
CALIBRATION_PHOTOS = 300  # NNCF's default, and within the 100 to 500 that TensorFlow asks for
Record = dict[str, Any]

_open_once = functools.cache(open_photos)


@dataclass(frozen=True)
class Work:
    root: Path
    case: Case
    row: Row

    def __str__(self) -> str:
        return f"{self.case.name}/{self.row.name}"

    @property
    def folder(self) -> Path:
        return self.root / self.case.name / self.row.name

    @property
    def out(self) -> Path:
        return self.folder / "out"

    @property
    def keras(self) -> Path:
        return self.out / "model.keras"

    @property
    def data(self) -> Path:
        return Path(os.environ["EDGELEAF_TEST_DATA"]) / self.case.photos

    @property
    def photos(self) -> PhotoSet:
        return _open_once(self.data)

    @property
    def source(self) -> Work:
        assert self.row.source, f"{self} starts from no other row"
        return self.beside(self.row.source)

    @property
    def usable(self) -> bool:
        """Whether it is built and has files: an export that missed its budget has none."""
        return read(self.folder / "build.json").get("exit_code") == 0

    @property
    def is_package(self) -> bool:
        return self.row.recipe == EXPORT

    @property
    def input(self) -> Resize:
        return Package(self.out).manifest.input if self.is_package else INPUT

    def beside(self, row: str) -> Work:
        return Work(self.root, self.case, self.case.row(row))

    def files(self, engine: str) -> list[bytes]:
        return [(self.out / name).read_bytes() for name in _engine(engine).files]

    def load(self, engine: str) -> Run:
        """On one thread."""
        return _engine(engine).load(self.files(engine), 1)

    def calibration(self) -> Array:
        """The photos that every peer calibrates on, as batches of one."""
        return pixels(evenly(self.photos.train, CALIBRATION_PHOTOS))[:, None]

    def truth(self, photos: Sequence[Photo]) -> Array:
        return np.array([self.photos.classes.index(photo.label) for photo in photos])


def _engine(name: str) -> Engine:
    return ENGINES["openvino" if name == AVX2 else name]


def evenly(photos: Sequence[Photo], most: int) -> list[Photo]:
    return [photos[at] for at in np.linspace(0, len(photos) - 1, min(most, len(photos))).round().astype(int)]


def pixels(photos: Sequence[Photo], size: Resize = INPUT) -> Array:
    return np.concatenate(list(stream(photos, size)))


def read(path: Path) -> Record:
    return json.loads(path.read_bytes()) if path.exists() else {}


def write(path: Path, record: Record) -> None:
    with whole_file(path) as draft:
        draft.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
