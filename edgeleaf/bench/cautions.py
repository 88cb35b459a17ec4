"""What a reader should know before quoting a device's figures."""

from collections.abc import Iterator

from edgeleaf.bench.results import DeviceResult, Row
from edgeleaf.bench.rows import readable, throttling
from edgeleaf_export.wording import count, some
from edgeleaf_runtime.measuring.measurements import Measurements

SAMPLE_TOLERANCE = 0.15  # engines round int8 differently; a broken kernel is far past this
UNSTEADY = 1.5  # p90 over p50


def cautions(result: DeviceResult, raw: Measurements, budget: float) -> Iterator[str]:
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
    if not any(row.role == "reference" for row in result.rows):
        yield "This copy of the package has no reference/, so there is no drop or speed-up."

    engines: dict[str, list[str]] = {}
    counted = sum(index < result.first_set for index in scored)
    for row in result.rows:
        for text in (*_on_speed(row), *_on_samples(row), *_on_budget(row, budget, counted)):
            engines.setdefault(text, []).append(row.engine)
    yield from (f"{', '.join(dict.fromkeys(names))}: {text}" for text, names in engines.items())


def _on_speed(row: Row) -> Iterator[str]:
    if row.role == "package" and row.speed_up is not None and row.speed_up < 1:
        yield f"the {row.precision} package is slower than its float32 reference here."
    if row.p50_ms and row.p90_ms and row.p90_ms > UNSTEADY * row.p50_ms:
        yield "the times are unsteady. Close other programs and run again."


def _on_samples(row: Row) -> Iterator[str]:
    if row.sample_difference is not None and row.sample_difference > SAMPLE_TOLERANCE:
        yield "the stored samples do not give their expected outputs. Check its accuracy with --data."


def _on_budget(row: Row, budget: float, photos: int) -> Iterator[str]:
    if row.role != "package" or row.drop_low is None or row.drop_high is None:
        return
    if row.drop_low > budget:
        yield f"the drop is over the {budget:g}-point budget."
    elif row.drop_high > budget:
        yield f"too few photos ({photos:,}) to tell whether the drop is within the {budget:g}-point budget."
