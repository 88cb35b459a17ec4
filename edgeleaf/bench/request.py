"""What passes between the desktop and a device."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from edgeleaf_runtime.errors import EdgeleafError
from edgeleaf_runtime.measuring.job import Job
from edgeleaf_runtime.measuring.measurements import Measurements
from edgeleaf_runtime.package import Package


@dataclass(frozen=True)
class Request:
    folder: Path  # holds job.json and every file that it names; removed after the bench
    job: Job
    host: str | None = None  # --host
    serial: str | None = None  # --serial

    @property
    def package(self) -> Package:
        return Package(self.folder / self.job.package)


# Raises EdgeleafError, which costs only this device's rows. Cleans up after itself, on Ctrl-C too.
Device = Callable[[Request], Measurements]


def parse_measurements(data: str | bytes) -> Measurements:
    """A device's JSON answer, checked."""
    try:
        return TypeAdapter(Measurements).validate_json(data)
    except ValidationError as error:
        raise EdgeleafError(
            f"The device's answer cannot be read ({first_fault(error)}). Run again."
        ) from error


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc'])) or 'the file'}: {fault['msg']}"
