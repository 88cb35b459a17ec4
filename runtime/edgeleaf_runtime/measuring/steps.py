"""The protocol's steps, in order."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np

from edgeleaf_runtime import engines
from edgeleaf_runtime.errors import EdgeleafError, InputError
from edgeleaf_runtime.measuring import machine
from edgeleaf_runtime.measuring.candidate import Candidate
from edgeleaf_runtime.measuring.job import Job
from edgeleaf_runtime.measuring.measurements import Measurements, ModelRun, Throughput, Window
from edgeleaf_runtime.measuring.probes import time_probes
from edgeleaf_runtime.measuring.sensors import reading
from edgeleaf_runtime.measuring.timing import milliseconds, run_for, time_in_turn
from edgeleaf_runtime.photo import decode, resize

PROGRESS_SECONDS = 30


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
class _Model:
    index: int
    candidate: Candidate
    run: engines.Run
    record: ModelRun


@dataclass
class Steps:
    job: Job
    folder: Path
    progress: Callable[[str], None]
    cold: Callable[[int], dict[str, float]]  # start_cold of the candidate at an index, in a new process

    def measure(self, candidates: list[Candidate]) -> Measurements:
        records = [ModelRun(each.engine, each.role, each.precision) for each in candidates]
        found = Measurements(machine.hardware(), records, machine.system(), machine.versions())
        found.emulated, found.before = machine.emulated(), reading()
        for engine in dict.fromkeys(each.engine for each in candidates):
            self._measure_engine(self._load(engine, candidates, records), found)
        if not found.emulated:
            if self.job.probes and engines.ENGINES["litert"].installed:
                found.probe_ms = time_probes(
                    {k: self.folder / v for k, v in self.job.probes.items()}, found.notes
                )
            # Last, so that its heat is in no other figure.
            working = [
                pair for pair in zip(candidates, records) if pair[1].role == "package" and not pair[1].error
            ]
            if working and self.job.protocol.sustained_seconds:
                self._sustain(*working[0])
        found.after = reading()
        return found

    def _load(self, engine: str, candidates: list[Candidate], records: list[ModelRun]) -> list[_Model]:
        models = []
        for index, (candidate, record) in enumerate(zip(candidates, records)):
            if candidate.engine == engine:
                try:
                    loaded = candidate.load(self.job.protocol.threads, 1)
                    record.placement = loaded.placement()
                    models.append(_Model(index, candidate, loaded.run, record))
                except EdgeleafError as error:
                    record.error = str(error)
        return models

    def _measure_engine(self, models: list[_Model], found: Measurements) -> None:
        if models and not found.emulated:
            self.progress(f"timing {models[0].record.engine}")
            calls = [partial(model.run, model.candidate.pixels()) for model in models]
            for model, samples in zip(models, time_in_turn(calls, self.job.protocol)):
                model.record.latency_ms = samples
            found.during.append(reading())
        for model in models:
            self._answer_samples(model)
            self._answer_photos(model)
            if not found.emulated:
                self._throughput(model, found.notes)
                vars(model.record).update(self.cold(model.index))

    def _answer_samples(self, model: _Model) -> None:
        if self.job.samples and model.record.role == "package":
            size = model.candidate.size
            inputs = np.fromfile(self.folder / self.job.samples, np.uint8).reshape(
                -1, 1, size.height, size.width, 3
            )
            model.record.sample_probabilities = [model.run(batch).tolist() for batch in inputs]

    def _answer_photos(self, model: _Model) -> None:
        record, size, told = model.record, model.candidate.size, -float("inf")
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
            answer = model.run(batch)
            record.inference_ms.append((perf_counter() - resized) * 1000)
            record.resize_ms.append((resized - decoded) * 1000)
            record.decode_ms.append((decoded - start) * 1000)
            record.probabilities.append(answer.tolist())

    def _throughput(self, model: _Model, notes: list[str]) -> None:
        for threads, batch in model.candidate.throughput_at:
            try:
                call = partial(model.candidate.load(threads, batch).run, model.candidate.pixels(batch))
            except EdgeleafError as error:
                notes.append(f"No throughput for the {model.record.role} at batch {batch}: {error}")
                continue
            run_for(call, self.job.protocol.throughput_seconds / 4)  # warm-up
            runs, seconds = run_for(call, self.job.protocol.throughput_seconds)
            model.record.throughput.append(Throughput(threads, runs * batch, seconds, batch))

    def _sustain(self, candidate: Candidate, record: ModelRun) -> None:
        protocol = self.job.protocol
        self.progress(f"running the package on {record.engine} for {protocol.sustained_seconds / 60:g} min")
        call = partial(candidate.load(protocol.threads, 1).run, candidate.pixels())
        call()
        left = protocol.sustained_seconds
        while left > 0:
            runs, seconds = run_for(call, min(left, protocol.window_seconds))
            record.sustained.append(Window(runs, seconds, reading()))
            left -= seconds
