"""Lay out a job's folder, with every file named by its content."""

import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edgeleaf.photos import Photo
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import MANIFEST, REFERENCE, TFLITE
from edgeleaf_runtime.measuring.job import JOB, Job, Protocol
from edgeleaf_runtime.package import Package, sha256

SAMPLES = REFERENCE + "samples.npz"


@dataclass(frozen=True)
class Samples:
    """Inputs that the package stores, and what they gave on the machine that exported it."""

    inputs: NDArray[np.uint8]
    probabilities: NDArray[np.float32]


@dataclass(frozen=True)
class Request:
    """What a device is given."""

    folder: Path  # holds job.json and every file that it names; removed after the bench
    job: Job
    host: str | None = None  # --host
    serial: str | None = None  # --serial

    @property
    def package(self) -> Package:
        return Package(self.folder / self.job.package)


def read_samples(package: Package) -> Samples | None:
    if not package.has(SAMPLES):
        return None
    with np.load(io.BytesIO(package.read(SAMPLES))) as arrays:
        return Samples(arrays["inputs"], arrays["probabilities"])


def package_id(package: Package) -> str:
    """The manifest holds every file's hash, so its own stands for the package."""
    stored = json.loads(package.manifest_file)
    if package.manifest.unsure:  # as floats, which is how the ids in stored results have them
        stored["unsure"] = asdict(package.manifest.unsure)
    return _short_hash(json.dumps(stored, indent=2, ensure_ascii=False).encode())


def stage(
    folder: Path,
    package: Package,
    photos: Sequence[Photo],
    samples: Samples | None,
    probes: dict[str, bytes],
    engines: Sequence[str],
    protocol: Protocol,
) -> Job:
    def store(kind: str, data: bytes) -> str:
        name = f"{kind}/{_short_hash(data)}"
        _write(folder / name, data)
        return name

    job = Job(
        package=_stage_package(folder, package),
        photos=[store("photos", _bytes_of(photo)) for photo in photos],
        samples=store("samples", samples.inputs.tobytes()) if samples else None,
        probes={name: store("probes", model) for name, model in probes.items()},
        engines=list(engines),
        protocol=protocol,
    )
    (folder / JOB).write_text(job.to_json())
    return job


def model_files(package: Package, engines: Iterable[str]) -> set[str]:
    """Those of the model and of its reference that these engines read, and that this copy holds."""
    wanted = {name for each in engines for name in ENGINES[each].files + ENGINES[each].reference_files}
    return set(filter(package.has, wanted))


def _stage_package(folder: Path, package: Package) -> str:
    home = f"packages/{package_id(package)}"
    if package.lone:
        _write(folder / home / TFLITE, package.read(TFLITE))
        return f"{home}/{TFLITE}"
    _write(folder / home / MANIFEST, package.manifest_file)
    for name in model_files(package, ENGINES):
        _write(folder / home / name, package.read(name))
    return home


def _bytes_of(photo: Photo) -> bytes:
    try:
        return photo.read()
    except InputError:
        return b""  # the device reports it among the photos that it cannot read


def _short_hash(data: bytes) -> str:
    return sha256(data)[:32]


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
