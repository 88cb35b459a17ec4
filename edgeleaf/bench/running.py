"""Run one package's job on each device in turn."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from edgeleaf.bench.cautions import cautions
from edgeleaf.bench.devices import DEVICES
from edgeleaf.bench.request import Request
from edgeleaf.bench.results import DeviceResult
from edgeleaf.bench.rows import median, rows, throttling, without_times
from edgeleaf.bench.scoring_photos import ScoringPhotos
from edgeleaf.bench.staging import Samples, package_id, read_samples, stage
from edgeleaf.publishing.privacy import public_name
from edgeleaf_export import probe_models
from edgeleaf_runtime.errors import EdgeleafError
from edgeleaf_runtime.manifest import REFERENCE, TFLITE
from edgeleaf_runtime.measuring.job import Protocol
from edgeleaf_runtime.measuring.measurements import Measurements, Role
from edgeleaf_runtime.package import Package

log = logging.getLogger(__name__)

DEFAULT_BUDGET = 1.0


def run_devices(
    package: Package,
    devices: Sequence[str],
    scoring: ScoringPhotos,
    *,
    engines: Sequence[str],
    protocol: Protocol,
    host: str | None,
    serial: str | None,
) -> Iterator[tuple[DeviceResult, EdgeleafError | None]]:
    """One at a time: even feeding a remote device would show in this machine's own times."""
    samples = read_samples(package)
    with tempfile.TemporaryDirectory(prefix="edgeleaf-bench-") as folder:
        job = stage(Path(folder), package, scoring.photos, samples, probe_models(), engines, protocol)
        for device in devices:
            log.info("Measuring %s on %s", package.path, device)
            blank = DeviceResult(
                device=device,
                package=Path(public_name(package.path, package.manifest.name)).name,
                package_id=package_id(package),
                measured_at=datetime.now(UTC).isoformat(timespec="seconds"),
                protocol=protocol,
                labels=list(package.manifest.labels),
                data=scoring.description,
                photos=[photo.name for photo in scoring.photos],
                truth=scoring.truth,
                field_photos=scoring.field_photos,
            )
            try:
                raw = DEVICES[device](Request(Path(folder), job, host, serial))
                yield summarise(blank, raw, package, samples), None
            except EdgeleafError as error:
                yield replace(blank, error=str(error)), error


def summarise(
    blank: DeviceResult, raw: Measurements, package: Package, samples: Samples | None
) -> DeviceResult:
    if all(run.error for run in raw.runs):
        raise EdgeleafError(raw.runs[0].error if raw.runs else "The device ran no model. Check --engine.")
    if raw.emulated:
        raw = without_times(raw)
    files: dict[Role, str] = {"package": TFLITE, "reference": REFERENCE + TFLITE}
    sizes = {role: len(package.read(name)) / 1e6 for role, name in files.items() if package.has(name)}
    result = replace(
        blank,
        raw=raw,
        rows=rows(blank, raw, sizes, samples),
        throttled=bool(throttling(raw)),
        probe_times={name: time for name, times in raw.probe_ms.items() if (time := median(times))},
    )
    budget = package.manifest.provenance.get("max_drop", DEFAULT_BUDGET)
    return replace(result, notes=list(cautions(result, raw, budget)))
