"""This machine's processor."""

from edgeleaf.benching.request import Request
from edgeleaf_runtime.measuring.measurements import Measurements


def measure(request: Request) -> Measurements:
    raise NotImplementedError
