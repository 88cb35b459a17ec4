"""A report in words and tables, the same on the terminal and on the page."""

from edgeleaf.photos.wording import some
from edgeleaf_export.report import Report, Score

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
    rows = [
        [
            each.engine,
            *(score_cells(each.test) if scored else [f"{100 - each.gate.changed:.1f}%"]),
            f"{each.ms:.2f}",
            f"{each.reference_ms / each.ms:.1f}x",
        ]
        for each in report.engines
    ]
    return ["Engine", *columns, "ms", "Speed-up"], rows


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
    if worst.test:
        lines.append(
            f"Accuracy: {report.recorded or 'counted on the test split'} ({worst.test.photos:,} photos)."
        )
    lines += filter(None, [caution(report)])
    if report.float_layers:
        lines.append(f"Kept in float, being sensitive to int8: {some(report.float_layers, 20)}.")
    return [*lines, *report.notes, f"Licence: {report.licence}"]
