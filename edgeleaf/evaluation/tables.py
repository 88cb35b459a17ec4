"""An evaluation in words and tables, the same on the terminal and on the page."""

from edgeleaf.evaluation.metrics import METRICS, Metrics
from edgeleaf.evaluation.results import Evaluated, Evaluation
from edgeleaf.reports.tables import UNKNOWN, Cells, Table, from_columns

UNDEFINED = "n/a"
HEADINGS = {name: name.title() if len(name) > 3 else name.upper() for name in METRICS}
KEY = f"Rates are in percent. {UNDEFINED} means undefined (0/0)."


def comparison(result: Evaluation) -> Table:
    return from_columns({each.model: _summary(each) for each in result.models})


def class_table(model: Evaluated) -> Table:
    rows = [
        [label, f"{metrics.photos:,}", *(_cell(name, getattr(metrics, name)) for name in METRICS)]
        for label, metrics in class_rows(model)
    ]
    return ["Class", "Photos", *HEADINGS.values()], rows


def class_rows(model: Evaluated) -> list[tuple[str, Metrics]]:
    scores = model.scores
    return [*scores.classes.items(), ("Macro average", scores.macro), ("Weighted average", scores.weighted)]


def remarks(result: Evaluation) -> list[str]:
    return [f"Scored on {result.data}. {KEY}", *result.notes]


def _summary(model: Evaluated) -> Cells:
    scores, drop, epoch = model.scores, model.drop, model.seconds_per_epoch
    paired = f"{drop.points:+.2f} ({drop.low:+.1f} to {drop.high:+.1f})" if drop else UNKNOWN
    macro = {name: _cell(name, getattr(scores.macro, name)) for name in METRICS if name != "mcc"}
    return {
        "Runs as": model.runs_as,
        "Accuracy (95%)": f"{scores.accuracy:.2f} ({scores.accuracy_low:.1f} to {scores.accuracy_high:.1f})",
        "Drop from the first (95%)": paired,
        "Loss": f"{scores.loss:z.4f}",
        "MCC": _cell("mcc", scores.mcc),
        **{f"{HEADINGS[name]}, macro": cell for name, cell in macro.items()},
        "Unsure": UNKNOWN if model.unsure is None else f"{model.unsure:.2f}",
        "Seconds per epoch": UNKNOWN if epoch is None else f"{epoch:,.2f}",
        "Seconds per photo": f"{model.seconds_per_photo:.4f}",
    }


def _cell(name: str, value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:z.4f}" if name in ("mcc", "auc") else f"{value:.2f}"
