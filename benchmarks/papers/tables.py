"""The records as committed results, and as Markdown. The page shows only the accuracies."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.papers.rows import LEAK_FREE, RANDOM, ROWS
from benchmarks.peers.tables import fill, markdown
from benchmarks.peers.work import Record, read, write


def gather(work: Path, path: Path) -> Record:
    """A row that was not run here keeps its earlier figures."""
    results = read(path)
    for name in ROWS:
        if records := {file.stem: read(file) for file in sorted((work / name).glob("*.json"))}:
            results[name] = records
    results = {name: results[name] for name in ROWS if name in results}
    write(path, results)
    return results


def rewrite(page: Path, results: Record) -> None:
    fill(page, "papers", lambda _: _accuracy(results))


def in_full(results: Record) -> str:
    return "\n\n".join(markdown(list(table(results))) for table in (_accuracy, _packages, _times))


def _titles(name: str) -> list[str]:
    row = ROWS[name]
    return [f"`{row.model}{' --fine-tune' * row.fine_tune}`", row.photos]


def _accuracy(results: Record) -> Iterator[list[str]]:
    yield ["Model", "Photos", "Paper", "Random", "Leak-free"]
    for name, records in results.items():
        row, tests = ROWS[name], [records.get(split, {}).get("test") for split in (RANDOM, LEAK_FREE)]
        model, photos = _titles(name)
        ours = [f"{test[row.metric]:.2f}" if test else "" for test in tests]
        yield [model, photos if row.metric == "accuracy" else f"{photos} ({row.metric})", row.paper, *ours]


def _packages(results: Record) -> Iterator[list[str]]:
    yield [
        "Model",
        "Photos",
        "Prune",
        "Float %",
        "int8 %",
        "Float MB",
        "int8 MB",
        "Float ms",
        "int8 ms",
        "Speed-up",
    ]
    for name, records in results.items():
        made, timed = records.get("export"), records.get("time")
        if made and made["exit_code"]:
            yield [*_titles(name), ROWS[name].prune, "budget not met, no package", *[""] * 6]
        elif made:
            figures = (
                made["test"]["reference_accuracy"],
                made["test"]["accuracy"],
                made["reference_mb"],
                made["mb"],
            )
            times = [""] * 3
            if timed:
                slow, fast = timed["float_p50_ms"], timed["int8_p50_ms"]
                times = [f"{slow:.2f}", f"{fast:.2f}", f"{slow / fast:.1f}x"]
            yield [*_titles(name), ROWS[name].prune, *(f"{figure:.2f}" for figure in figures), *times]


def _times(results: Record) -> Iterator[list[str]]:
    yield [
        "Model",
        "Photos",
        "Step",
        "Seconds",
        "CPU seconds",
        "Cores",
        "Features computed",
        "Seconds an epoch",
    ]
    steps = {LEAK_FREE: "train", "again": "train again", RANDOM: "train, random split", "export": "export"}
    for name, records in results.items():
        for step, title in steps.items():
            if run := records.get(step):
                costs = (f"{run[key]:.0f}" for key in ("seconds", "cpu_seconds", "cores"))
                computed = f"{run['features_computed']:,}" if run["features_computed"] else ""
                epoch = f"{run['seconds_per_epoch']:.1f}" if "seconds_per_epoch" in run else ""
                yield [*_titles(name), title, *costs, computed, epoch]
