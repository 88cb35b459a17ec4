"""A bench's result, which is also its JSON file, and the reading of such files and of devices' answers."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from edgeleaf_runtime.errors import EdgeleafError, InputError
from edgeleaf_runtime.measuring.job import Protocol
from edgeleaf_runtime.measuring.measurements import Measurements, Role

RESULT_FORMAT = 1


@dataclass
class Row:
    """The figures of one model on one engine. None: not measured. Accuracies are in percent."""

    engine: str
    role: Role
    precision: str
    placement: str
    error: str | None = None
    size_mb: float | None = None
    accuracy: float | None = None
    macro_f1: float | None = None
    recall: dict[str, float] = field(default_factory=dict)
    # Against the reference on the same engine and device; the interval is 95% and paired.
    drop: float | None = None
    drop_low: float | None = None
    drop_high: float | None = None
    agreement: float | None = None
    speed_up: float | None = None
    # The same on the second set of photos.
    field_accuracy: float | None = None
    field_drop: float | None = None
    field_drop_low: float | None = None
    field_drop_high: float | None = None
    sample_difference: float | None = None  # mean total variation from the package's stored outputs, 0 to 1
    runs: int | None = None
    p50_ms: float | None = None
    p90_ms: float | None = None
    p99_ms: float | None = None
    load_ms: float | None = None
    first_answer_ms: float | None = None
    peak_memory_mb: float | None = None
    # Medians over the photos.
    decode_ms: float | None = None
    resize_ms: float | None = None
    inference_ms: float | None = None
    photo_ms: float | None = None
    sustained_slowdown: float | None = None  # the last window's time for a run over the first's


@dataclass
class DeviceResult:
    """One package on one device."""

    device: str
    package: str
    package_id: str
    measured_at: str
    protocol: Protocol
    labels: list[str]
    data: str | None = None  # which photos
    photos: list[str] = field(default_factory=list)
    truth: list[int] = field(default_factory=list)  # each photo's index in labels
    field_photos: int = 0  # how many of those, at the end, are the second set
    error: str | None = None
    throttled: bool = False
    rows: list[Row] = field(default_factory=list)
    probe_times: dict[str, float] = field(default_factory=dict)  # median ms
    notes: list[str] = field(default_factory=list)
    raw: Measurements | None = None
    source: str = ""  # the digest of the package, the device and the photos

    @property
    def first_set(self) -> int:
        """How many of the photos are not field photos."""
        return len(self.truth) - self.field_photos


@dataclass
class BenchResult:
    devices: list[DeviceResult]
    result_format: int = RESULT_FORMAT

    def to_json(self) -> Any:
        return TypeAdapter(BenchResult).dump_python(self, mode="json")


def parse_measurements(data: str | bytes) -> Measurements:
    """A device's JSON answer, checked."""
    try:
        return TypeAdapter(Measurements).validate_json(data)
    except ValidationError as error:
        raise EdgeleafError(
            f"The device's answer cannot be read ({_first_fault(error)}). Run again."
        ) from error


def _first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc'])) or 'the file'}: {fault['msg']}"


def load_result(path: str | os.PathLike[str]) -> BenchResult:
    again = "Give a file that `edgeleaf bench --out FILE.json` wrote."
    try:
        data = Path(path).read_bytes()
        if TypeAdapter(_Header).validate_json(data).result_format > RESULT_FORMAT:
            raise InputError(f"{path} was written by a newer edgeleaf. Upgrade edgeleaf.")
        return TypeAdapter(BenchResult).validate_json(data)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {again}") from error
    except ValidationError as error:
        raise InputError(f"{path} is not a bench result ({_first_fault(error)}). {again}") from error


def load_probe_times(path: str | os.PathLike[str]) -> dict[str, float]:
    """Each probe's median ms on the result's one device, from its latest run."""
    devices = load_result(path).devices
    names = sorted({f"{each.device} ({each.raw.hardware if each.raw else 'failed'})" for each in devices})
    if len(names) > 1:
        raise InputError(
            f"{path} compares {' and '.join(names)}. Give the result of the target device alone."
        )
    timed = [each for each in devices if each.probe_times]
    if timed:
        return max(timed, key=lambda each: each.measured_at).probe_times
    if any(each.raw and each.raw.emulated for each in devices):
        raise InputError(f"{path} comes from an emulated device, which has no times. Bench the real one.")
    raise InputError(f"{path} holds no op costs. Run `edgeleaf bench` with --device cpu or rpi, on LiteRT.")


@dataclass
class _Header:
    result_format: int
