"""The few tables that docs/benchmarks.md shows."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.peers.cases import STOCK
from benchmarks.peers.headline import table as litert_table
from benchmarks.peers.tables import ENGINE_TITLES, cell, fill, measured, seeds
from benchmarks.peers.work import Record

SETS = ("mango", "beans")
SHOWN = ("Test %", "p50 ms")


def rewrite(page: Path, results: Record) -> None:
    fill(page, "peers", lambda table: TABLES[table](results))


def _cases(results: Record, model: str) -> Record:
    """By the name of their photos."""
    return {name.split("-")[1]: case for name, case in results.items() if name.startswith(f"{model}-")}


def _engines(results: Record) -> Iterator[list[str]]:
    """LiteRT's figures have a table of their own."""
    cases = {photos: case for photos, case in _cases(results, "mdcn").items() if photos in SETS}
    yield ["Engine", "Model", *(title for photos in cases for title in (f"{photos} %", "ms"))]
    for engine in "openvino", "onnxruntime":
        rows = {"reference": "float", STOCK[engine]: "stock int8"}
        rows |= {"edgeleaf-unpruned": "`--prune off`", "edgeleaf-default": "default"}
        for name, title in rows.items():
            found = [measured(case, name, engine) for case in cases.values()]
            yield [ENGINE_TITLES[engine], title, *(cell(each, column) for each in found for column in SHOWN)]


def _weights(results: Record) -> Iterator[list[str]]:
    columns = {
        "Float": ("reference", "litert"),
        "TensorFlow": ("converter", "litert"),
        "NNCF": ("nncf", "openvino"),
        "ONNX Runtime": ("ort", "onnxruntime"),
        "`--prune off`": ("edgeleaf-unpruned", "litert"),
    }
    yield ["Photos", *columns]
    for photos, case in _cases(results, "densenet121").items():
        yield [photos, *(cell(measured(case, *row), "Test %") for row in columns.values())]


def _searches(results: Record) -> Iterator[list[str]]:
    yield ["Photos", "Seeds within budget", "Test %", "Drop", "Worst degraded drop", "ms", "Export seconds"]
    for photos, case in _cases(results, "mdcn").items():
        rows, found = seeds(case, "edgeleaf-default"), measured(case, "edgeleaf-default")
        drops = [kind["drop"] for row in rows for kind in row.get("degraded", {}).values()]
        yield [
            photos,
            f"{len(found)}/{len(rows)}",
            _span([each["test"]["accuracy"] for each in found], ".1f"),
            _span([each["test"]["drop"] for each in found], "z.1f"),
            f"{max(drops):z.1f}" if drops else "",
            _span([each["p50_ms"] for each in found], ".2f"),
            _span([row["build"]["seconds"] for row in rows], ".0f"),
        ]


def _span(values: list[float], style: str) -> str:
    ends = sorted(values)
    return " to ".join(dict.fromkeys(format(end, style) for end in ends[:1] + ends[-1:]))


TABLES = {"litert": litert_table, "engines": _engines, "weights": _weights, "searches": _searches}
