"""The field photos' tables and picture."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from statistics import mean

from matplotlib.figure import Figure

from benchmarks.peers.tables import fill
from benchmarks.peers.work import Record
from edgeleaf.reports.pages import COLOURS, log_axis

SETS = {"plantdoc": "PlantDoc", "sugarcane": "Sugarcane"}
README, PAGE, PICTURE = Path("README.md"), Path("docs/benchmarks.md"), Path("docs/field.png")


def by_minutes(results: Record, name: str) -> list[list[Record]]:
    """The seeds of each time limit, the longest first."""
    rows = sorted(results[name]["edgeleaf"], key=lambda row: -row["minutes"])
    return [list(seeds) for _, seeds in groupby(rows, lambda row: row["minutes"])]


def peers(results: Record, name: str) -> list[Record]:
    """Each in the faster of its precisions, from the fastest."""
    times = {key: min(each.values()) for key, each in results["peer_ms"].items()}
    rows = [row | {"ms": times["{network} {side}".format(**row)]} for row in results[name]["peers"]]
    return sorted(rows, key=lambda row: row["ms"])


def exports(results: Record) -> Iterator[list[str]]:
    yield ["Photos", "`--minutes`", "Seeds", "Test %", "ms", "MB", "Seconds", "Memory, GB"]
    for name, title in SETS.items():
        for seeds in by_minutes(results, name):
            test, ms, mb = (mean(row[key] for row in seeds) for key in ("test", "ms", "mb"))
            seconds, memory = (max(row[key] for row in seeds) for key in ("seconds", "peak_memory_mb"))
            figures = f"{test:.1f}", f"{ms:.2f}", f"{mb:.2f}", f"{seconds:,.0f}", f"{memory / 1000:.1f}"
            yield [title, f"{seeds[0]['minutes']:g}", str(len(seeds)), *figures]


def fine_tuned(results: Record) -> Iterator[list[str]]:
    sets = {title: rows for name, title in SETS.items() if (rows := peers(results, name))}
    yield ["Peer", "Input, px", "ms", *(f"{title} %" for title in sets)]
    for rows in zip(*sets.values(), strict=True):
        first = rows[0]
        yield [
            first["network"],
            str(first["side"]),
            f"{first['ms']:.2f}",
            *(f"{row['test']:.1f}" for row in rows),
        ]


def draw(results: Record) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for axes, (name, title) in zip(figure.subplots(1, len(SETS)), SETS.items(), strict=True):
        rows = peers(results, name)
        for network, colour in zip(
            sorted({row["network"] for row in rows}), ["C0", "C1", "C4", "C7"], strict=False
        ):
            points = [(row["ms"], row["test"]) for row in rows if row["network"] == network]
            axes.plot(*zip(*points, strict=True), "o-", color=colour, label=network, markersize=4)
        for seeds in by_minutes(results, name):
            point = [mean(row[key] for row in seeds) for key in ("ms", "test")]
            axes.plot(*point, "*", color=COLOURS["package"], markersize=13)
            axes.annotate(
                f"edgeleaf, {seeds[0]['minutes']:g} min", point, (9, -3), textcoords="offset points"
            )
        log_axis(axes)
        axes.margins(0.1)
        axes.set(title=title, xlabel="ms on LiteRT, one thread", ylabel="test accuracy, %")
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    figure.savefig(PICTURE, dpi=110)


TABLES = {"exports": exports, "peers": fine_tuned}


def rewrite(results: Record) -> None:
    for page in README, PAGE:
        fill(page, "field", lambda table: TABLES[table](results))
    if all(results[name]["peers"] for name in SETS):
        draw(results)
