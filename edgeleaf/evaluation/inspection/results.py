"""What an inspection found, which is also its JSON."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgeleaf.bench.results import DeviceResult
from edgeleaf_runtime.manifest import Manifest

INTACT, ABSENT, DAMAGED = "intact", "absent", "damaged"


@dataclass(frozen=True)
class Borders:
    accuracy: float  # percent, as the mean over the classes, so that a large class cannot lift it
    chance: float
    photos: int  # held out, with no copy or burst among those trained on
    telling: bool  # whether that is far above chance


@dataclass(frozen=True)
class Duplicates:
    where: str  # such as "two classes", or "test and train"
    kind: str  # copy, or burst
    pairs: list[tuple[str, str]]


@dataclass(frozen=True)
class PhotosInspection:
    path: Path
    counts: dict[str, dict[str, int]]  # readable photos, by class and split
    made_splits: list[str]  # those that the set has no folder for
    imbalance: float  # the largest class over the smallest
    unreadable: dict[str, str]  # each photo, and why
    duplicates: list[Duplicates]
    borders: Borders | None  # None if there are too few photos
    notes: list[str]
    details: list[str]  # the sentences that name files


@dataclass(frozen=True)
class File:
    name: str
    state: str  # intact, absent or damaged, by its hash
    mb: float | None = None


@dataclass(frozen=True)
class Place:
    name: str
    runs: bool
    detail: str  # what it needs there, or why it cannot run


@dataclass(frozen=True)
class PackageInspection:
    path: Path
    manifest: Manifest
    files: list[File]
    places: list[Place]
    report: dict[str, Any] | None  # report.json as it is
    benches: list[DeviceResult]  # of this very package, stored in its folder
    notes: list[str]

    @property
    def damaged(self) -> list[str]:
        return [each.name for each in self.files if each.state == DAMAGED]
