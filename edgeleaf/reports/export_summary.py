"""A report in words and tables, the same on the terminal and on the page."""

from edgeleaf_export.packaging.report import Report, Score, Trust
from edgeleaf_export.wording import some
from edgeleaf_runtime.answers import REASONS

Table = tuple[list[str], list[list[str]]]
SCORE_COLUMNS = ["Reference", "Package", "Drop (95%)", "Agreement"]


def score_cells(score: Score | None) -> list[str]:
    if score is None:
        return ["-"] * len(SCORE_COLUMNS)
    drop = f"{score.drop.points:+.1f} ({score.drop.low:+.1f} to {score.drop.high:+.1f})"
    return [f"{score.reference_accuracy:.1f}%", f"{score.accuracy:.1f}%", drop, f"{score.agreement:.1f}%"]


def engine_table(report: Report) -> Table:
    scored = report.engines[0].test is not None
    columns = SCORE_COLUMNS if scored else ["Agreement"]
    field = ["Field"] if report.engines[0].field else []
    rows = [
        [
            each.engine,
            *(score_cells(each.test) if scored else [f"{100 - each.gate.changed:.1f}%"]),
            *([_percent(each.field.accuracy)] if each.field else []),
            f"{each.ms:.2f}",
            f"{each.reference_ms / each.ms:.1f}x" if each.reference_ms else "-",
        ]
        for each in report.engines
    ]
    return ["Engine", *columns, *field, "ms", "Speed-up"], rows


def _percent(value: float | None) -> str:
    return "-" if value is None else f"{value:.1f}%"


def trust_table(report: Report) -> Table:
    """The test photos beside the field photos."""
    first = report.engines[0]
    columns = [
        {
            "Photos": f"{trust.photos:,}",
            **dict(zip(SCORE_COLUMNS, score_cells(getattr(first, name)), strict=True)),
            "Turned away as unsure": _percent(trust.unsure),
            **{f"Unsure: {reason}": str(trust.reasons.get(reason, 0)) for reason in REASONS},
            "Accuracy on the rest": _percent(trust.sure_accuracy),
            "Diseased, but called healthy": _percent(trust.called_healthy),
            "Expected calibration error": f"{trust.calibration_error:.3f}",
        }
        for name, trust in report.trust.items()
    ]
    rows = [[title, *(column[title] for column in columns)] for title in columns[0]]
    return ["", *map(str.capitalize, report.trust)], rows


def _trust_line(name: str, trust: Trust) -> str:
    parts = [f"{_percent(trust.unsure)} are turned away as unsure"]
    if trust.sure_accuracy is not None:
        parts.append(f"{_percent(trust.sure_accuracy)} of the rest are right")
    if trust.called_healthy is not None:
        parts.append(f"{_percent(trust.called_healthy)} of diseased leaves are called healthy")
    parts.append(f"calibration error {trust.calibration_error:.3f}")
    return f"{name.capitalize()} photos ({trust.photos:,}): {'; '.join(parts)}."


def caution(report: Report) -> str:
    """The test photos decide nothing, so a user must hear when they disagree with the gate."""
    drops = [each.test.drop for each in report.engines if each.test]
    worst = max(drops, key=lambda drop: drop.points, default=None)
    if worst is None or worst.points <= report.max_drop:
        return ""
    chance = "which chance could explain" if worst.low <= report.max_drop else "by more than chance explains"
    return (
        f"The test photos lose {worst.points:.1f} points, past the budget, {chance}. "
        "For a safer model, give more varied validation photos, or prune less with --min-speedup or --prune."
    )


def remarks(report: Report) -> list[str]:
    size = f"{report.mb:.2f} MB ({report.zipped_mb:.2f} zipped), from {report.reference_mb:.1f} MB"
    lines = [f"Inside: {report.inside}; {report.precision}, {size}."]
    worst = max(report.engines, key=lambda each: each.gate.drop.points)
    if report.measured:
        lines.append(
            f"The {report.max_drop:g}-point budget is {report.verdict}. "
            f"Estimated drop on validation photos: {worst.gate.drop}."
        )
    if conditions := report.engines[0].gate.conditions:
        kind = max(conditions, key=lambda at: conditions[at].unaltered_accuracy - conditions[at].accuracy)
        hardest = conditions[kind]
        lines.append(
            f"The hardest field condition is {kind}: the package scores {_percent(hardest.accuracy)} and the "
            f"reference {_percent(hardest.reference_accuracy)}, where the package scores "
            f"{_percent(hardest.unaltered_accuracy)} on the same {hardest.photos:,} photos unaltered."
        )
    if worst.test:
        lines.append(
            f"Accuracy: {report.recorded or 'counted on the test split'} ({worst.test.photos:,} photos)."
        )
    lines += [_trust_line(name, trust) for name, trust in report.trust.items()]
    if (field := report.engines[0].field) is not None:
        lines.append(
            f"On the field photos the package scores {_percent(field.accuracy)}, "
            f"and the reference {_percent(field.reference_accuracy)}."
        )
    lines += filter(None, [caution(report)])
    if report.float_layers:
        lines.append(f"Kept in float, being sensitive to int8 or faster so: {some(report.float_layers, 20)}.")
    return [*lines, *report.notes, f"Licence: {report.licence}"]
