"""The devices that `--device` can name, and one package's job on each in turn."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from edgeleaf.bench.android import device as android
from edgeleaf.bench.channel import CPU_WORKER, measure_here
from edgeleaf.bench.gpu import device as gpu
from edgeleaf.bench.pi import device as rpi
from edgeleaf.bench.results import DeviceResult
from edgeleaf.bench.scoring_photos import ScoringPhotos
from edgeleaf.bench.staging import Request, package_id, read_samples, stage
from edgeleaf.bench.summary import summarise
from edgeleaf.publishing.privacy import public_name
from edgeleaf_export import probe_models
from edgeleaf_runtime.errors import EdgeleafError
from edgeleaf_runtime.measuring.job import Protocol
from edgeleaf_runtime.measuring.measurements import Measurements
from edgeleaf_runtime.package import Package

log = logging.getLogger(__name__)

# Each raises EdgeleafError, which costs only its own rows, and cleans up after itself, on Ctrl-C too.
DEVICES: dict[str, Callable[[Request], Measurements]] = {
    "cpu": lambda request: measure_here(CPU_WORKER, request.folder),
    "gpu": gpu.measure,
    "rpi": rpi.measure,
    "android": android.measure,
}


def run_devices(
    package: Package,
    devices: Sequence[str],
    scoring: ScoringPhotos,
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
