"""From a device's raw samples and outputs to its figures: the same statistics for every device."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from edgeleaf.bench.results import DeviceResult, Row
from edgeleaf.bench.staging import Samples
from edgeleaf.evaluation.metrics import scores
from edgeleaf_export import Array
from edgeleaf_export.validation.statistics import paired_drop
from edgeleaf_runtime.errors import EdgeleafError
from edgeleaf_runtime.measuring.measurements import Measurements, ModelRun, Reading, Role


def without_times(raw: Measurements) -> Measurements:
    """An emulator's times say nothing about the device, so they are not even kept."""
    runs = [
        ModelRun(
            *(run.engine, run.role, run.precision, run.placement, run.error),
            probabilities=run.probabilities,
            sample_probabilities=run.sample_probabilities,
        )
        for run in raw.runs
    ]
    return replace(raw, runs=runs, probe_ms={})


def readings(raw: Measurements) -> list[Reading]:
    return [raw.before, *raw.during, *(each.reading for run in raw.runs for each in run.sustained), raw.after]


def throttling(raw: Measurements) -> list[str]:
    """What slowed the device during this run, if anything did."""
    causes = [each.detail or "throttling" for each in readings(raw) if each.throttled]
    causes += [
        cause for cause in raw.after.throttled_since_boot if cause not in raw.before.throttled_since_boot
    ]
    return list(dict.fromkeys(part for cause in causes for part in cause.split(", ")))


def readable(raw: Measurements, photos: int) -> list[int]:
    """The photos that every model answered, so that all are scored on the same ones."""
    working = [run for run in raw.runs if not run.error]
    if any(len(run.probabilities) != photos for run in working):
        raise EdgeleafError("The device did not answer every photo. Run again.")
    return [index for index in range(photos) if all(run.probabilities[index] for run in working)]


def rows(
    result: DeviceResult, raw: Measurements, sizes: dict[Role, float], samples: Samples | None
) -> list[Row]:
    read = readable(raw, len(result.truth))
    first = [index for index in read if index < result.first_set]
    field, truth = read[len(first) :], np.array(result.truth, int)
    references = {run.engine: run for run in raw.runs if run.role == "reference" and not run.error}

    def against(reference: ModelRun, run: ModelRun, photos: list[int]) -> tuple[float, float, float]:
        drop = paired_drop(*(_answers(each, photos) == truth[photos] for each in (reference, run)))
        return drop.points, drop.low, drop.high

    table = [Row(run.engine, run.role, run.precision, run.placement, run.error) for run in raw.runs]
    for row, run in zip(table, raw.runs, strict=True):
        if run.error:
            continue
        row.size_mb = sizes.get(run.role)
        _add_times(row, run)
        if first:
            found = scores(truth[first], _probabilities(run, first), result.labels)
            row.accuracy, row.macro_f1 = found.accuracy, found.macro.f1
            row.recall = {
                name: each.recall for name, each in found.classes.items() if each.recall is not None
            }
        if field:
            row.field_accuracy = _percent(_answers(run, field) == truth[field])
        if samples and run.sample_probabilities:
            difference = np.abs(np.array(run.sample_probabilities) - samples.probabilities)
            row.sample_difference = float(difference.sum(axis=1).mean() / 2)
        reference = references.get(run.engine)
        if reference is None or reference is run:
            continue
        if row.p50_ms and (reference_ms := median(reference.latency_ms)):
            row.speed_up = reference_ms / row.p50_ms
        if first:
            row.drop, row.drop_low, row.drop_high = against(reference, run, first)
            row.agreement = _percent(_answers(reference, first) == _answers(run, first))
        if field:
            row.field_drop, row.field_drop_low, row.field_drop_high = against(reference, run, field)
    return table


def median(samples: Sequence[float]) -> float | None:
    return float(np.median(samples)) if samples else None


def _add_times(row: Row, run: ModelRun) -> None:
    if run.latency_ms:
        row.runs = len(run.latency_ms)
        row.p50_ms, row.p90_ms, row.p99_ms = np.percentile(run.latency_ms, [50, 90, 99]).tolist()
    row.load_ms, row.first_answer_ms = run.load_ms, run.first_answer_ms
    row.peak_memory_mb = run.peak_memory_mb
    stages = run.decode_ms, run.resize_ms, run.inference_ms
    row.decode_ms, row.resize_ms, row.inference_ms = map(median, stages)
    row.photo_ms = median([sum(each) for each in zip(*stages, strict=False)])
    if len(run.sustained) > 1:
        first, last = run.sustained[0], run.sustained[-1]
        row.sustained_slowdown = (last.seconds * first.runs) / (first.seconds * max(last.runs, 1))


def _probabilities(run: ModelRun, photos: list[int]) -> Array:
    return np.array([run.probabilities[index] for index in photos])


def _answers(run: ModelRun, photos: list[int]) -> Array:
    return np.asarray(_probabilities(run, photos).argmax(axis=1))


def _percent(flags: NDArray[np.bool_]) -> float:
    return 100 * float(flags.mean())
