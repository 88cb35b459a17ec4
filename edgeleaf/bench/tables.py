"""A result as tables of plain text, which each format then escapes in its own way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from edgeleaf.bench.results import BenchResult, DeviceResult, Row
from edgeleaf.bench.rows import readings
from edgeleaf_runtime.measuring.measurements import ModelRun

NOTHING = "-"
SUSTAINED = "Sustained run"
Cells = dict[str, str]


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Entry:
    """A row, with what it came from."""

    name: str  # the device's, unique within the result
    row: Row
    run: ModelRun

    @property
    def model(self) -> str:
        names = {"reference": "reference", "float16": "float16 reference"}
        return names.get(self.row.role, f"{self.row.precision} package")


def named(result: BenchResult) -> dict[str, DeviceResult]:
    several_packages = len({each.package_id for each in result.devices}) > 1
    names: dict[str, DeviceResult] = {}
    for each in result.devices:
        marks = [each.package] * several_packages + ["throttled"] * each.throttled
        marks += ["emulated"] * bool(each.raw and each.raw.emulated)
        name = stem = f"{each.device} ({', '.join(marks)})" if marks else each.device
        number = 1
        while name in names:
            number += 1
            name = f"{stem} #{number}"
        names[name] = each
    return names


def entries(result: BenchResult) -> list[Entry]:
    return [
        Entry(name, row, run)
        for name, device in named(result).items()
        if device.raw
        for row, run in zip(device.rows, device.raw.runs, strict=False)
    ]


def comparison(result: BenchResult) -> Table:
    lines = _lines(result, _headline)
    lines += [{"Device": name, "Model": "failed"} for name, each in named(result).items() if each.error]
    if list(named(result)) == ["cpu"]:  # nothing to tell apart, and a terminal is narrow
        lines = [{**line, "Device": NOTHING} for line in lines]
    return _table("Comparison", lines)


def details(result: BenchResult) -> list[Table]:
    tables = [
        _table("Start and memory", _lines(result, _start)),
        _table("From photo to answer (median ms)", _lines(result, _stages)),
        _table("Throughput (photos a second)", _lines(result, _throughput)),
        _table(SUSTAINED, _lines(result, _sustained)),
        _table("Macro-F1 and recall (%)", _lines(result, _classes)),
        _table("Where each graph ran", _lines(result, _placement)),
        _table("Set-up", [line for name, each in named(result).items() for line in _set_up(name, each)]),
    ]
    return [table for table in tables if table.rows]


def remarks(result: BenchResult) -> list[str]:
    """What was measured on what, then each device's cautions."""
    lines = []
    for name, each in named(result).items():
        if each.raw:
            threads = each.protocol.threads
            what = f"{each.package} on {each.raw.hardware}, {threads} thread{'s' * (threads > 1)}"
            lines.append(f"{name}: {what}{f', {each.data}' if each.data else ''}.")
        lines += [f"{name}: {note}" for note in (*each.notes, each.error) if note]
    if len({tuple(each.truth) for each in result.devices if each.raw and each.truth}) > 1:
        lines.append("The devices were scored on different photos, so their accuracies do not compare.")
    return lines


def figure(value: float | None) -> str:
    """Three significant digits, with no exponent."""
    if value is None:
        return NOTHING
    return f"{value:.{sum(value < limit for limit in (99.95, 9.995, 0.9995))}f}"


def _points(value: float | None) -> str:
    return NOTHING if value is None else f"{value:z.1f}"


def _drop(points: float | None, low: float | None, high: float | None) -> str:
    return NOTHING if points is None else f"{_points(points)} ({_points(low)} to {_points(high)})"


def _headline(entry: Entry) -> Cells:
    row = entry.row
    return {
        "Model": f"{entry.model}: failed" if row.error else entry.model,
        "MB": figure(row.size_mb),
        "Accuracy %": _points(row.accuracy),
        "Drop (95% CI)": _drop(row.drop, row.drop_low, row.drop_high),
        "Agree %": _points(row.agreement),
        "Field %": _points(row.field_accuracy),
        "Field drop (95% CI)": _drop(row.field_drop, row.field_drop_low, row.field_drop_high),
        "p50 ms": figure(row.p50_ms),
        "p90 ms": figure(row.p90_ms),
        "p99 ms": figure(row.p99_ms),
        "Speed-up": f"{figure(row.speed_up)}x" if row.speed_up else NOTHING,
        "Samples off by": NOTHING
        if row.accuracy is not None or row.sample_difference is None
        else f"{row.sample_difference:.3f}",
    }


def _start(entry: Entry) -> Cells:
    row = entry.row
    return {
        "Load ms": figure(row.load_ms),
        "First answer ms": figure(row.first_answer_ms),
        "Peak MB": figure(row.peak_memory_mb),
    }


def _stages(entry: Entry) -> Cells:
    row = entry.row
    times = row.decode_ms, row.resize_ms, row.inference_ms, row.photo_ms
    return dict(zip(("Decode", "Resize", "Inference", "In all"), map(figure, times), strict=True))


def _throughput(entry: Entry) -> Cells:
    batched = any(each.batch > 1 for each in entry.run.throughput)
    return {
        f"Batch {each.batch}" if batched else f"Threads: {each.threads}": figure(each.photos / each.seconds)
        for each in entry.run.throughput
    }


def _sustained(entry: Entry) -> Cells:
    windows = [each for each in entry.run.sustained if each.runs]
    if not windows:
        return {}
    return {
        "Minutes": figure(sum(each.seconds for each in windows) / 60),
        "First window ms": figure(1000 * windows[0].seconds / windows[0].runs),
        "Last window ms": figure(1000 * windows[-1].seconds / windows[-1].runs),
        "Final °C": _points(windows[-1].reading.temperature_c),
    }


def _classes(entry: Entry) -> Cells:
    # The space keeps a class called "Model" apart from that column.
    recall = {f"{label} ": _points(value) for label, value in entry.row.recall.items()}
    return {"Macro-F1": _points(entry.row.macro_f1), **recall}


def _placement(entry: Entry) -> Cells:
    return {"Placement": entry.row.placement or NOTHING, "Timed runs": str(entry.row.runs or NOTHING)}


def _set_up(name: str, device: DeviceResult) -> Iterator[Cells]:
    if not (raw := device.raw):
        return
    facts = {"measured at": device.measured_at, "hardware": raw.hardware, **raw.system, **raw.versions}
    first, *_, last = readings(raw)
    for when, reading in (("before", first), ("after", last)):
        parts = [
            reading.temperature_c is not None and f"{reading.temperature_c:.1f} °C",
            reading.clock_mhz is not None and f"{reading.clock_mhz:.0f} MHz",
            reading.detail or (reading.throttled is False and "not throttled"),
        ]
        facts[when] = ", ".join(part for part in parts if part)
    yield from ({"Device": name, "Item": item, "Value": value} for item, value in facts.items() if value)


def _lines(result: BenchResult, cells: Callable[[Entry], Cells]) -> list[Cells]:
    return [
        {"Device": entry.name, "Engine": entry.row.engine, "Model": entry.model, **own}
        for entry in entries(result)
        if set((own := cells(entry)).values()) - {NOTHING}
    ]


def _table(title: str, lines: list[Cells]) -> Table:
    """Columns with nothing in them are left out."""
    every = dict.fromkeys(column for line in lines for column in line)
    columns = [column for column in every if any(line.get(column, NOTHING) != NOTHING for line in lines)]
    rows = [[line.get(column, NOTHING) for column in columns] for line in lines]
    return Table(title, [column.strip() for column in columns], rows)
