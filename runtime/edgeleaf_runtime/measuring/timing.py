"""The timing loops that every device runs. Protocol describes them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from time import perf_counter

from edgeleaf_runtime.measuring.job import Protocol

Call = Callable[[], object]  # returns only once its answer is in the host's memory


def milliseconds(call: Call) -> float:
    start = perf_counter()
    call()
    return (perf_counter() - start) * 1000


def time_in_turn(calls: Sequence[Call], protocol: Protocol) -> list[list[float]]:
    """Each call's samples in ms. Turns are short so that heat and other programs weigh on all alike."""
    for call in calls:
        for _ in range(protocol.warmup_runs):
            call()
    samples: list[list[float]] = [[] for _ in calls]
    end = perf_counter() + protocol.seconds
    while calls and (len(samples[0]) < protocol.runs or perf_counter() < end):
        for call, own in zip(calls, samples):
            run_for(call, protocol.settle_seconds)
            own.extend(milliseconds(call) for _ in range(protocol.turn_runs))
    return samples


def run_for(call: Call, seconds: float) -> tuple[int, float]:
    """How many runs were made, at least one, and the seconds that they really took."""
    start, runs = perf_counter(), 0
    while True:
        call()
        runs += 1
        if (elapsed := perf_counter() - start) >= seconds:
            return runs, elapsed
