"""This machine's processor."""

from edgeleaf.bench.channel import measure_here
from edgeleaf.bench.request import Request
from edgeleaf_runtime.measuring.measurements import Measurements

WORKER = "edgeleaf_runtime.measuring.cpu"


def measure(request: Request) -> Measurements:
    return measure_here(WORKER, request.folder)
