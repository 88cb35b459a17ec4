"""The results as Markdown: every table for printing, and the means to fill a page's marked ones."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import groupby
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.peers.cases import AVX2
from benchmarks.peers.work import Record

ENGINE_TITLES = {
    "litert": "LiteRT",
    "openvino": "OpenVINO",
    "onnxruntime": "ONNX Runtime",
    AVX2: "OpenVINO, AVX2",
}
# Heading: the path to the figure, and how it is shown.
COLUMNS = {
    "Input px": ("input_px", ".0f"),
    "MB": ("bytes", ".2f"),
    "Val %": ("val.accuracy", ".1f"),
    "Test %": ("test.accuracy", ".1f"),
    "Test drop": ("test.drop", "z.2f"),
    "Both %": ("both.accuracy", ".1f"),
    "Both drop": ("both.drop", "z.2f"),
    "Agree %": ("both.agreement", ".1f"),
    "p50 ms": ("p50_ms", ".2f"),
    "p90 ms": ("p90_ms", ".2f"),
    "x stock": ("times_stock", ".2f"),
    "x float": ("times_reference", ".2f"),
}
BUILD_COLUMNS = {
    "Seconds": "seconds",
    "Cores": "cores",
    "Peak MB": "peak_memory_mb",
    "Exit code": "exit_code",
}


def fill(page: Path, kind: str, table: Callable[[str], Iterable[list[str]]]) -> None:
    """Put `table(NAME)` between each `<!-- KIND NAME -->` and its `<!-- end -->`."""

    def filled(marked: re.Match[str]) -> str:
        lines = list(table(marked[2]))
        return f"{marked[1]}\n{markdown(lines) if lines[1:] else 'Not measured.'}\n\n<!-- end -->"

    pattern = rf"(?s)(<!-- {kind} ([\w-]+) -->\n).*?<!-- end -->"
    page.write_text(re.sub(pattern, filled, page.read_text(encoding="utf-8")), encoding="utf-8")


def in_full(results: Record) -> str:
    tables = {
        f"{name}: {kind}": list(table(case))
        for name, case in results.items()
        for kind, table in TABLES.items()
    }
    return "\n\n".join(f"## {title}\n\n{markdown(lines)}" for title, lines in tables.items() if lines[1:])


def seeds(case: Record, name: str) -> list[Record]:
    """The row of that name, or one for each of its seeds."""
    return [row for key, row in case["rows"].items() if key in (name, f"{name}-{row['seed']}")]


def measured(case: Record, name: str, engine: str = "litert") -> list[Record]:
    return [row["engines"][engine] for row in seeds(case, name) if engine in row["engines"]]


def markdown(lines: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in [lines[0], ["---"] * len(lines[0]), *lines[1:]])


def _title(row: Record) -> str:
    return str(row["title"]) + ("" if row["seed"] is None else f", seed {row['seed']}")


def cell(figures: list[Record], column: str) -> str:
    """The column's mean over `figures`, or nothing if it was not measured."""
    path, style = COLUMNS[column]
    values: list[Any] = [reduce(lambda at, key: at.get(key, {}), path.split("."), each) for each in figures]
    return (
        format(mean(values) / (1e6 if path == "bytes" else 1), style) if values and {} not in values else ""
    )


def _cells(figures: list[Record]) -> list[str]:
    return [cell(figures, column) for column in COLUMNS]


def _comparison(case: Record) -> Iterator[list[str]]:
    yield ["Engine", "Model", *COLUMNS]
    for engine, engine_title in ENGINE_TITLES.items():
        for title, group in groupby(case["rows"].values(), lambda row: row["title"]):
            rows = list(group)
            measured = [row for row in rows if engine in row["engines"]]
            yield from ([engine_title, _title(row), *_cells([row["engines"][engine]])] for row in measured)
            if len(measured) > 1:
                name = f"**{title}, mean of {len(measured)} of {len(rows)} seeds**"
                yield [engine_title, name, *_cells([row["engines"][engine] for row in measured])]
    for row in case["rows"].values():
        if row["build"]["exit_code"]:
            yield ["", f"{_title(row)}: budget not met, no package", *[""] * len(COLUMNS)]


def _degraded(case: Record) -> Iterator[list[str]]:
    rows = [row for row in case["rows"].values() if "degraded" in row]
    yield [
        "Kind",
        "Trained on",
        "Reference %",
        *(f"Seed {row['seed']} %" for row in rows),
        "Mean drop",
        "Worst drop",
    ]
    for kind, first in rows[0]["degraded"].items() if rows else ():
        scores = [row["degraded"][kind] for row in rows]
        accuracies = [first["accuracy"] + first["drop"], *(score["accuracy"] for score in scores)]
        drops = [score["drop"] for score in scores]
        figures = (f"{value:z.1f}" for value in (*accuracies, mean(drops), max(drops)))
        yield [kind, "yes" if first["trained_on"] else "no", *figures]


def _builds(case: Record) -> Iterator[list[str]]:
    yield ["Step", *BUILD_COLUMNS, "Float val %"]
    for row in case["rows"].values():
        costs = (f"{row['build'][key]:.0f}" for key in BUILD_COLUMNS.values())
        yield [_title(row), *costs, str(row["build"].get("val_accuracy", ""))]


def _setting(case: Record) -> Iterable[list[str]]:
    system = case["system"]
    machine = [case["hardware"], f"{system['cores']} cores", system.get("int8 instructions"), system["os"]]
    versions = ", ".join(f"{name} {version}" for name, version in case["versions"].items())
    return [["Machine", "Versions"], [", ".join(filter(None, machine)), versions]]


TABLES = {"comparison": _comparison, "degraded": _degraded, "builds": _builds, "setting": _setting}
