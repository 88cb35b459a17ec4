"""A device's result: its figures, and what a reader should know before quoting them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from edgeleaf.bench.results import DeviceResult, Row
from edgeleaf.bench.rows import median, readable, rows, throttling, without_times
from edgeleaf.bench.staging import Samples
from edgeleaf.publishing.digests import digest
from edgeleaf.publishing.privacy import redact
from edgeleaf_export.wording import count, some
from edgeleaf_runtime.errors import EdgeleafError
from edgeleaf_runtime.manifest import ONNX, REFERENCE, TFLITE
from edgeleaf_runtime.measuring.measurements import Measurements, Role
from edgeleaf_runtime.package import Package

DEFAULT_BUDGET = 1.0
SAMPLE_TOLERANCE = 0.15  # engines round int8 differently; a broken kernel is far past this
UNSTEADY = 1.5  # p90 over p50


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
    return replace(result, notes=list(_cautions(result, raw, package)))


def _cautions(result: DeviceResult, raw: Measurements, package: Package) -> Iterator[str]:
    if raw.emulated:
        yield "The device is emulated: its answers count, and no time is reported."
    if causes := throttling(raw):
        yield f"Throttled during the run ({', '.join(causes)}). Check its cooling and power, and run again."
    yield from raw.notes
    yield from (f"{row.engine}, {row.role}: {row.error}" for row in result.rows if row.error)

    scored = set(readable(raw, len(result.photos)))
    if unread := [name for index, name in enumerate(result.photos) if index not in scored]:
        yield f"Left out {count(len(unread), 'photo')} that the device cannot read: {some(unread)}."
    if not result.photos:
        yield "Accuracy was not measured. Add --data PHOTOS."

    budget = package.manifest.provenance.get("max_drop", DEFAULT_BUDGET)
    engines: dict[str, list[str]] = {}
    counted = sum(index < result.first_set for index in scored)
    for row in result.rows:
        for text in (*_on_reference(row, result.rows, package), *_on_figures(row, budget, counted)):
            engines.setdefault(text, []).append(row.engine)
    yield from (f"{', '.join(dict.fromkeys(names))}: {text}" for text, names in engines.items())


def _on_reference(row: Row, table: list[Row], package: Package) -> Iterator[str]:
    """Why a package has nothing to be compared with."""
    references = [each for each in table if each.role == "reference" and each.engine == row.engine]
    if row.role != "package" or row.error or any(not each.error for each in references):
        return
    if references:
        yield "the reference did not run, so there is no drop or speed-up."
    elif row.engine.startswith("litert") and package.has(REFERENCE + ONNX):
        yield (
            f"the reference is only {REFERENCE + ONNX}, which LiteRT cannot run, so there is no drop or "
            "speed-up. For those, use --engine onnxruntime on a computer or a 64-bit Pi."
        )
    else:
        yield f"this copy of the package has no {REFERENCE} model for it, so there is no drop or speed-up."


def _on_figures(row: Row, budget: float, photos: int) -> Iterator[str]:
    if row.role == "package" and row.speed_up is not None and row.speed_up < 1:
        yield f"the {row.precision} package is slower than its float32 reference here."
    if row.p50_ms and row.p90_ms and row.p90_ms > UNSTEADY * row.p50_ms:
        yield "the times are unsteady. Close other programs and run again."
    if row.sample_difference is not None and row.sample_difference > SAMPLE_TOLERANCE:
        yield "the stored samples do not give their expected outputs. Check its accuracy with --data."
    if row.role != "package" or row.drop_low is None or row.drop_high is None:
        return
    if row.drop_low > budget:
        yield f"the drop is over the {budget:g}-point budget."
    elif row.drop_high > budget:
        yield f"too few photos ({photos:,}) to tell whether the drop is within the {budget:g}-point budget."


def shareable(result: DeviceResult) -> DeviceResult:
    """The result as it may be passed on: with no path or login in it."""
    if not result.source:  # such a result also names its photos by their whole paths
        result = replace(
            result,
            source=digest(result.package_id, result.device, result.measured_at),
            data=result.data and count(len(result.photos), "photo"),
            photos=["/".join(re.split(r"[/\\]", name)[-2:]) for name in result.photos],
        )
    if raw := result.raw:
        runs = [replace(run, error=run.error and redact(run.error)) for run in raw.runs]
        raw = replace(raw, runs=runs, notes=list(map(redact, raw.notes)))
    return replace(
        result,
        error=result.error and redact(result.error),
        rows=[replace(row, error=row.error and redact(row.error)) for row in result.rows],
        notes=list(map(redact, result.notes)),
        raw=raw,
    )
