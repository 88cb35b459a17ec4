"""The protocol's steps, in order."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np

from edgeleaf_runtime import engines
from edgeleaf_runtime.errors import EdgeleafError, InputError, last_line
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.measuring import machine
from edgeleaf_runtime.measuring.candidate import Candidate, noise
from edgeleaf_runtime.measuring.job import Job, Protocol
from edgeleaf_runtime.measuring.measurements import Measurements, ModelRun, Throughput, Window
from edgeleaf_runtime.measuring.timing import Call, milliseconds, run_for, time_in_turn
from edgeleaf_runtime.photo import decode, resize

PROGRESS_SECONDS = 30
PROBE_PROTOCOL = Protocol(warmup_runs=3, turn_runs=5, runs=20, seconds=1.0)


def start_cold(candidate: Candidate, threads: int) -> dict[str, float | None]:
    """ModelRun's fields that mean something only in a process that has loaded nothing else."""
    pixels = candidate.pixels()
    start = perf_counter()
    run = candidate.load(threads, 1).run
    return {
        "load_ms": (perf_counter() - start) * 1000,
        "first_answer_ms": milliseconds(lambda: run(pixels)),
        "peak_memory_mb": machine.peak_memory_mb(),
    }


@dataclass
class Steps:
    job: Job
    folder: Path
    progress: Callable[[str], None]
    cold: Callable[[Candidate], dict[str, float]]  # its start_cold, in a new process

    def measure(self, candidates: list[Candidate]) -> Measurements:
        records = [ModelRun(each.engine, each.role, each.precision) for each in candidates]
        found = Measurements(machine.hardware(), records, machine.system(), machine.versions())
        found.emulated, found.before = machine.emulated(), machine.reading()
        models = list(zip(candidates, records))
        for engine in dict.fromkeys(each.engine for each in candidates):
            self._measure_engine([model for model in models if model[0].engine == engine], found)
        if not found.emulated:
            if engines.ENGINES["litert"].installed:
                self._time_probes(found)
            # Last, so that its heat is in no other figure.
            working = [
                (each, record) for each, record in models if each.role == "package" and not record.error
            ]
            if working and self.job.protocol.sustained_seconds:
                self._sustain(*working[0])
        found.after = machine.reading()
        return found

    def _measure_engine(self, models: list[tuple[Candidate, ModelRun]], found: Measurements) -> None:
        working = []
        for candidate, record in models:
            try:
                loaded = candidate.started(self.job.protocol.threads)
                record.placement = loaded.placement()
                working.append((candidate, record, loaded.run))
            except EdgeleafError as error:
                record.error = str(error)
        if working and not found.emulated:
            self.progress(f"timing {models[0][0].engine}")
            calls = [partial(run, candidate.pixels()) for candidate, _, run in working]
            for (_, record, _), samples in zip(working, time_in_turn(calls, self.job.protocol)):
                record.latency_ms = samples
            found.during.append(machine.reading())
        for candidate, record, run in working:
            if self.job.samples and candidate.role == "package":
                shape = (-1, 1, candidate.size.height, candidate.size.width, 3)
                inputs = np.fromfile(self.folder / self.job.samples, np.uint8).reshape(shape)
                record.sample_probabilities = [run(batch).tolist() for batch in inputs]
            self._answer_photos(run, candidate.size, record)
            if not found.emulated:
                self._throughput(candidate, record, found.notes)
                vars(record).update(self.cold(candidate))

    def _answer_photos(self, run: engines.Run, size: Resize, record: ModelRun) -> None:
        told = -float("inf")
        for number, name in enumerate(self.job.photos, 1):
            if perf_counter() - told > PROGRESS_SECONDS:
                self.progress(f"{record.role} on {record.engine}: photo {number} of {len(self.job.photos)}")
                told = perf_counter()
            start = perf_counter()
            try:
                image = decode(self.folder / name, size)
            except InputError:
                record.probabilities.append(None)
                continue
            decoded = perf_counter()
            batch = resize(image, size)[None]
            resized = perf_counter()
            answer = run(batch)
            record.inference_ms.append((perf_counter() - resized) * 1000)
            record.resize_ms.append((resized - decoded) * 1000)
            record.decode_ms.append((decoded - start) * 1000)
            record.probabilities.append(answer.tolist())

    def _throughput(self, candidate: Candidate, record: ModelRun, notes: list[str]) -> None:
        for threads, batch in candidate.throughput_at:
            try:
                call = partial(candidate.started(threads, batch).run, candidate.pixels(batch))
            except EdgeleafError as error:
                notes.append(f"No throughput for the {record.role} at batch {batch}: {error}")
                continue
            run_for(call, self.job.protocol.throughput_seconds / 4)  # warm-up
            runs, seconds = run_for(call, self.job.protocol.throughput_seconds)
            record.throughput.append(Throughput(threads, runs * batch, seconds, batch))

    def _time_probes(self, found: Measurements) -> None:
        """The tiny models from which `edgeleaf export --target` learns what each op costs here."""
        calls: dict[str, Call] = {}
        for name, path in self.job.probes.items():
            model = (self.folder / path).read_bytes()
            try:
                shape = engines.litert_interpreter(model, 1).get_input_details()[0]["shape"]
                calls[name] = partial(engines.ENGINES["litert"].load([model], 1), noise(tuple(shape)))
            except (ValueError, RuntimeError) as error:
                found.notes.append(f"The op-cost probe {name} did not load: {last_line(error)}.")
        found.probe_ms = dict(zip(calls, time_in_turn(list(calls.values()), PROBE_PROTOCOL)))

    def _sustain(self, candidate: Candidate, record: ModelRun) -> None:
        protocol = self.job.protocol
        self.progress(f"running the package on {record.engine} for {protocol.sustained_seconds / 60:g} min")
        call = partial(candidate.started(protocol.threads).run, candidate.pixels())
        left = protocol.sustained_seconds
        while left > 0:
            runs, seconds = run_for(call, min(left, protocol.window_seconds))
            record.sustained.append(Window(runs, seconds, machine.reading()))
            left -= seconds
