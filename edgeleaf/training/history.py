"""How a model fared as it trained, and the picture of that."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

SOLVED = "solved head"


@dataclass(frozen=True)
class Check:
    stage: str
    at: float  # the epoch; for a solved head, the inverse of the weight decay
    loss: float | None  # None before the first step
    accuracy: float | None  # percent
    val_loss: float
    val_accuracy: float
    kept: bool = False  # these weights were the stage's best


def draw_curves(history: Sequence[Check], title: str, source: str) -> bytes:
    """A PNG of loss above accuracy, with a column for each stage. `source` is the digest of what it shows."""
    from edgeleaf.reports.pages import COLOURS, png  # matplotlib is slow to import

    stages = [(stage, list(checks)) for stage, checks in groupby(history, lambda check: check.stage)]

    def draw(figure: Any) -> None:
        figure.suptitle(title)
        grid = figure.subplots(2, len(stages), sharex="col", sharey="row", squeeze=False)
        for column, (stage, checks) in zip(grid.T, stages, strict=True):
            at = [check.at for check in checks]
            for axes, what in zip(column, ("loss", "accuracy"), strict=True):
                for label, field, colour in ("train", what, "reference"), ("val", f"val_{what}", "package"):
                    values = [getattr(check, field) for check in checks]
                    axes.plot(at, values, "o-", markersize=3, label=label, color=COLOURS[colour])
                for check in checks:
                    if check.kept:
                        axes.axvline(check.at, linestyle=":", color=COLOURS["float16"], label="kept")
            column[0].set_title(stage)
            column[1].set_xlabel("1 / weight decay" if stage == SOLVED else "epoch")
            if stage == SOLVED:
                column[1].set_xscale("log")
                column[1].xaxis.set_major_formatter("{x:g}")
            else:
                column[1].locator_params("x", integer=True, min_n_ticks=2)
        grid[0, 0].set_ylabel("loss")
        grid[1, 0].set_ylabel("accuracy, %")
        grid[0, 0].legend()

    return png(draw, 1 + 4 * len(stages), 6, source)
