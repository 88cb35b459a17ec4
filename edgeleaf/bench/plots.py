"""The page's plots."""

from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from edgeleaf.bench.tables import Entry
from edgeleaf.reports.pages import COLOURS, log_axis, svg

Draw = Callable[..., None]  # takes axes and entries


def plots(entries: list[Entry]) -> dict[str, str]:
    """Each plot that has something to show, by title, as SVG in base64."""
    timed = [each for each in entries if each.run.latency_ms]
    wanted: dict[str, tuple[Draw, list[Entry]]] = {
        "Latency: every timed run, with the median marked": (_latency, timed),
        "Accuracy drop, with its 95% interval": (_drop, [e for e in entries if e.row.drop is not None]),
        "Where a photo's time goes": (_stages, [e for e in entries if e.row.photo_ms]),
        "Latency over the sustained run": (_sustained, [e for e in entries if e.run.sustained]),
    }
    return {
        title: svg(partial(draw, entries=shown), max(2.2, 0.9 + 0.32 * len(shown)))
        for title, (draw, shown) in wanted.items()
        if shown
    }


def _name(entry: Entry) -> str:
    return f"{entry.name}, {entry.row.engine}, {entry.model}"


def _one_line_each(axes: Axes, entries: list[Entry], unit: str) -> None:
    axes.set_yticks(range(len(entries)), [_name(entry) for entry in entries])
    axes.set(ylim=(len(entries) - 0.5, -0.5), xlabel=unit)


def _latency(axes: Axes, entries: list[Entry]) -> None:
    jitter = np.random.default_rng(0)
    for line, entry in enumerate(entries):
        samples = entry.run.latency_ms
        heights = line + jitter.uniform(-0.25, 0.25, len(samples))
        axes.plot(
            samples, heights, ".", color=COLOURS[entry.row.role], markersize=3, alpha=0.5, rasterized=True
        )
        axes.plot(np.median(samples), line, "|", color="black", markersize=16)
    log_axis(axes)
    _one_line_each(axes, entries, "ms")


def _drop(axes: Axes, entries: list[Entry]) -> None:
    for line, entry in enumerate(entries):
        row = entry.row
        points = np.array([row.drop_low, row.drop, row.drop_high])
        axes.plot(points, [line] * 3, "o-", markevery=[1], color=COLOURS[row.role])
    axes.axvline(0, color="black", linewidth=0.8)
    _one_line_each(axes, entries, "points below the reference")


def _stages(axes: Axes, entries: list[Entry]) -> None:
    times = np.array([[e.row.decode_ms, e.row.resize_ms, e.row.inference_ms] for e in entries], float)
    starts = times.cumsum(axis=1) - times
    for stage, name in enumerate(("decode", "resize", "inference")):
        axes.barh(range(len(entries)), times[:, stage], left=starts[:, stage], label=name)
    axes.figure.legend(loc="outside upper right", ncols=3, frameon=False)
    _one_line_each(axes, entries, "median ms")


def _sustained(axes: Axes, entries: list[Entry]) -> None:
    for entry in entries:
        seconds, runs = np.array([(each.seconds, max(each.runs, 1)) for each in entry.run.sustained]).T
        axes.plot(seconds.cumsum() / 60, 1000 * seconds / runs, ".-", label=_name(entry))
    axes.set(xlabel="minutes", ylabel="mean ms", xlim=(0, None), ylim=(0, 1.15 * axes.get_ylim()[1]))
    axes.legend(frameon=False)
