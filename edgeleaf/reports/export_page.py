"""report.html: one file that needs no other."""

from dataclasses import astuple
from functools import partial

from matplotlib.axes import Axes

from edgeleaf.reports.export_summary import (
    SCORE_COLUMNS,
    Table,
    caution,
    engine_table,
    remarks,
    score_cells,
    trust_table,
)
from edgeleaf.reports.pages import COLOURS, log_axis, render_page, svg
from edgeleaf_export.packaging.report import Profile, Report
from edgeleaf_export.validation.gate import FAILED, FIELD_ALLOWANCE

PROFILE_COLUMNS = ["Input, px", "Val accuracy", "MB", "Multiply-adds, M", "ms"]


def report_page(report: Report) -> str:
    tables = {"Stages, on LiteRT": (["Stage", *PROFILE_COLUMNS], [_cells(each) for each in report.stages])}
    if report.measured:
        tables = {"Candidates, on LiteRT": _candidates(report), **tables, "In the field": _field(report)}
    if report.trust:
        tables = {f"How far to trust it, on {report.engines[0].engine}": trust_table(report), **tables}
    if report.classes:
        tables["Classes"] = _classes(report)
    tables["Files that were judged"] = ["File", "SHA-256"], [*map(list, report.judged_files.items())]
    return render_page(
        "export.html",
        report=report,
        engines=engine_table(report),
        caution=caution(report),
        remarks=remarks(report),
        plot=svg(partial(_trade_off, report=report), height=3.6) if report.measured else None,
        tables=tables,
    )


def _cells(each: Profile) -> list[str]:
    accuracy = "-" if each.accuracy is None else f"{each.accuracy:.1f}%"
    return [
        each.name,
        str(each.side),
        accuracy,
        f"{each.mb:.2f}",
        f"{each.multiply_adds / 1e6:,.0f}",
        f"{each.ms:.2f}",
    ]


def _candidates(report: Report) -> Table:
    rows = [
        [*_cells(each), str(each.gate.drop), _outcome(each, report)]
        for each in report.candidates
        if each.gate
    ]
    return ["Candidate", *PROFILE_COLUMNS, "Estimated drop", "Outcome"], rows


def _outcome(candidate: Profile, report: Report) -> str:
    assert candidate.gate
    if candidate.name == report.chosen:
        return "chosen"
    if candidate.gate.safe:
        return "within budget"
    return f"{'failed' if candidate.gate.verdict == FAILED else 'too uncertain'}: {candidate.gate.cause}"


def _field(report: Report) -> Table:
    gate, limit = report.engines[0].gate, report.max_drop + FIELD_ALLOWANCE
    rows = [
        [kind, *(f"{share:.1f}%" for share in astuple(each)[1:]), str(gate.field[kind]), str(each.photos)]
        for kind, each in gate.conditions.items()
    ]
    accuracies = ["Package accuracy", "Reference accuracy", "Package, unaltered", "Reference, unaltered"]
    drop = f"Estimated drop from the reference (limit {limit:g})"
    return ["Validation photos under", *accuracies, drop, "Photos"], rows


def _classes(report: Report) -> Table:
    estimates = report.engines[0].gate.classes
    rows = [
        [
            label,
            str(score.photos),
            *score_cells(score),
            str(estimates[label]) if label in estimates else "-",
        ]
        for label, score in report.classes.items()
    ]
    return ["Class", "Test photos", *SCORE_COLUMNS, "Estimated drop"], rows


def _trade_off(axes: Axes, report: Report) -> None:
    points = [(each.name, each.ms, 0.0, 0.0) for each in report.stages if each.name == "Reference"]
    points += [
        (each.name, each.ms, each.gate.drop.points, each.gate.drop.error)
        for each in report.candidates
        if each.gate
    ]
    for name, ms, drop, error in points:
        colour = COLOURS["package" if name == report.chosen else "reference"]
        axes.errorbar(ms, -drop, error, fmt="o", color=colour, capsize=3)
        axes.annotate(name, (ms, -drop), xytext=(7, 5), textcoords="offset points", color=colour)
    axes.axhline(-report.max_drop, color="#b0413b", linestyle="--", linewidth=1)
    log_axis(axes)
    axes.margins(0.12)
    axes.set(xlabel="ms on LiteRT, one thread", ylabel="estimated accuracy, in points\nfrom the reference's")
    axes.text(0.99, -report.max_drop, "budget", transform=axes.get_yaxis_transform(), ha="right", va="bottom")
