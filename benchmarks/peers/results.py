"""Stage 5: gather the work folder's figures into the committed results."""

import sys
from pathlib import Path

from benchmarks.peers.cases import CASES, REFERENCE, STOCK, Case
from benchmarks.peers.timing import builds, timing_file
from benchmarks.peers.work import Record, Work, read, write


def gather(root: Path, path: Path) -> Record:
    """A case that was not timed here keeps its earlier figures, so no table mixes two runs."""
    results = read(path)
    for case in CASES.values():
        timing = read(timing_file(root, case))
        if timing.get("builds") == builds(root, case):
            results[case.name] = timing["setting"] | {"rows": _rows(root, case, timing["latency"])}
        elif builds(root, case):
            print(f"{case.name} is left as it was: run its time stage first", file=sys.stderr)
    results = {name: results[name] for name in CASES if name in results}
    write(path, results)
    return results


def _rows(root: Path, case: Case, latency: Record) -> Record:
    rows = {}
    for row in case.rows:
        work = Work(root, case, row)
        if build := read(work.folder / "build.json"):
            engines = {engine: _on_engine(work, engine, latency) for engine in row.engines if work.usable}
            rows[row.name] = {"title": row.title, "seed": row.seed, "build": build, "engines": engines}
            if degraded := read(work.folder / "degraded.json"):
                rows[row.name]["degraded"] = degraded
    return rows


def _on_engine(work: Work, engine: str, latency: Record) -> Record:
    figures = read(work.folder / f"score-{engine}.json") | latency[f"{work.row.name}/{engine}"]
    figures.pop("answers", None)
    for name, row in ("times_stock", STOCK[engine]), ("times_reference", REFERENCE.name):
        if other := latency.get(f"{row}/{engine}"):
            figures[name] = round(other["p50_ms"] / figures["p50_ms"], 3)
    return figures
