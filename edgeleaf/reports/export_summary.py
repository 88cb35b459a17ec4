"""A report in words and tables, the same on the terminal and on the page."""

from edgeleaf.reports.tables import UNKNOWN, Cells, Table, from_columns, from_rows, percent
from edgeleaf_export import Report, Score, Trust
from edgeleaf_export.wording import some
from edgeleaf_runtime.answers import REASONS


def score_cells(score: Score) -> Cells:
    return {
        "Reference": percent(score.reference_accuracy),
        "Package": percent(score.accuracy),
        "Drop (95%)": f"{score.drop.points:+.1f} ({score.drop.low:+.1f} to {score.drop.high:+.1f})",
        "Agreement": percent(score.agreement),
    }


def engine_table(report: Report) -> Table:
    rows = [
        {
            "Engine": each.engine,
            **(score_cells(each.test) if each.test else {"Agreement": percent(100 - each.gate.changed)}),
            **({"Field": percent(each.field.accuracy)} if each.field else {}),
            "ms": f"{each.ms:.2f}",
            "Speed-up": f"{each.reference_ms / each.ms:.1f}x" if each.reference_ms else UNKNOWN,
        }
        for each in report.engines
    ]
    return from_rows(rows)


def trust_table(report: Report) -> Table:
    """The test photos beside the field photos."""
    columns = {
        name.capitalize(): {
            "Photos": f"{trust.photos:,}",
            **score_cells(getattr(report.engines[0], name)),
            "Rejected as unsure": percent(trust.unsure),
            **{f"Unsure: {reason}": str(trust.reasons.get(reason, 0)) for reason in REASONS},
            "Accuracy on the rest": percent(trust.sure_accuracy),
            "Diseased, but called healthy": percent(trust.called_healthy),
            "Expected calibration error": f"{trust.calibration_error:.3f}",
        }
        for name, trust in report.trust.items()
    }
    return from_columns(columns)


def _trust_line(name: str, trust: Trust) -> str:
    parts = [f"{percent(trust.unsure)} are rejected as unsure"]
    if trust.sure_accuracy is not None:
        parts.append(f"{percent(trust.sure_accuracy)} of the rest are right")
    if trust.called_healthy is not None:
        parts.append(f"{percent(trust.called_healthy)} of diseased leaves are called healthy")
    parts.append(f"the expected calibration error is {trust.calibration_error:.3f}")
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
            f"The hardest field condition is {kind}: the package scores {percent(hardest.accuracy)} and the "
            f"reference {percent(hardest.reference_accuracy)}, where the package scores "
            f"{percent(hardest.unaltered_accuracy)} on the same {hardest.photos:,} photos unaltered."
        )
    if worst.test:
        lines.append(
            f"Accuracy: {report.recorded or 'counted on the test split'} ({worst.test.photos:,} photos)."
        )
    lines += [_trust_line(name, trust) for name, trust in report.trust.items()]
    if field := report.engines[0].field:
        lines.append(
            f"On the field photos the package scores {percent(field.accuracy)}, "
            f"and the reference {percent(field.reference_accuracy)}."
        )
    lines += filter(None, [caution(report)])
    if report.float_layers:
        lines.append(f"Layers kept in float, for accuracy or speed: {some(report.float_layers, 20)}.")
    return [*lines, *report.notes, f"Licence: {report.licence}"]
