"""An evaluation in words and tables, the same on the terminal and on the page."""

from collections.abc import Iterator

from edgeleaf.evaluation.metrics import METRICS, Metrics
from edgeleaf.evaluation.results import Evaluated, Evaluation

Table = tuple[list[str], list[list[str]]]
UNDEFINED, UNKNOWN = "n/a", "-"
HEADINGS = {name: name.title() if len(name) > 3 else name.upper() for name in METRICS}
KEY = f"Rates are in percent. {UNDEFINED} is undefined, as 0/0 is."


def comparison(result: Evaluation) -> Table:
    """A column for each model: there are many figures, and a terminal is narrow."""
    columns = [_summary(each) for each in result.models]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    known = [row for row in rows if set(row[1:]) != {UNKNOWN}]
    return ["", *(each.model for each in result.models)], known


def class_table(model: Evaluated) -> Table:
    rows = [
        [label, f"{metrics.photos:,}", *(_cell(name, getattr(metrics, name)) for name in METRICS)]
        for label, metrics in class_rows(model)
    ]
    return ["Class", "Photos", *HEADINGS.values()], rows


def class_rows(model: Evaluated) -> Iterator[tuple[str, Metrics]]:
    yield from model.scores.classes.items()
    yield "Macro average", model.scores.macro
    yield "Weighted average", model.scores.weighted


def remarks(result: Evaluation) -> list[str]:
    return [f"Scored on {result.data}. {KEY}", *result.notes]


def _summary(model: Evaluated) -> dict[str, str]:
    scores, drop, epoch = model.scores, model.drop, model.seconds_per_epoch
    return {
        "Runs as": model.runs_as,
        "Accuracy (95%)": f"{scores.accuracy:.2f} ({scores.accuracy_low:.1f} to {scores.accuracy_high:.1f})",
        "Drop from the first (95%)": f"{drop.points:+.2f} ({drop.low:+.1f} to {drop.high:+.1f})"
        if drop
        else UNKNOWN,
        "Loss": f"{scores.loss:z.4f}",
        "MCC": _cell("mcc", scores.mcc),
        **{
            f"{HEADINGS[name]}, macro": _cell(name, getattr(scores.macro, name))
            for name in METRICS
            if name != "mcc"
        },
        "Unsure": UNKNOWN if model.unsure is None else f"{model.unsure:.2f}",
        "Seconds per epoch": UNKNOWN if epoch is None else f"{epoch:,.2f}",
        "Seconds per photo": f"{model.seconds_per_photo:.4f}",
    }


def _cell(name: str, value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:z.4f}" if name in ("mcc", "auc") else f"{value:.2f}"
