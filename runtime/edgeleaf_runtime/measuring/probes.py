"""Time the tiny models from which `edgeleaf export --target` learns what each op costs here."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from edgeleaf_runtime.engines import ENGINES, litert_interpreter
from edgeleaf_runtime.errors import last_line
from edgeleaf_runtime.measuring.candidate import noise
from edgeleaf_runtime.measuring.job import Protocol
from edgeleaf_runtime.measuring.timing import Call, time_in_turn

BRIEF = Protocol(warmup_runs=3, turn_runs=5, runs=20, seconds=1.0)


def time_probes(files: dict[str, Path], notes: list[str]) -> dict[str, list[float]]:
    calls: dict[str, Call] = {}
    for name, path in files.items():
        model = path.read_bytes()
        try:
            shape = litert_interpreter(model, 1).get_input_details()[0]["shape"]
            calls[name] = partial(ENGINES["litert"].load([model], 1), noise(tuple(shape)))
        except (ValueError, RuntimeError) as error:
            notes.append(f"The op-cost probe {name} did not load: {last_line(error)}.")
    return dict(zip(calls, time_in_turn(list(calls.values()), BRIEF)))
