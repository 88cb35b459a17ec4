"""report.html: one file that needs no other."""

from functools import partial

from matplotlib.axes import Axes

from edgeleaf.reports.export_summary import caution, engine_table, remarks, score_cells, trust_table
from edgeleaf.reports.pages import COLOURS, log_axis, render_page, svg
from edgeleaf.reports.tables import UNKNOWN, Cells, from_rows, percent
from edgeleaf_export import FAILED, FIELD_ALLOWANCE, Profile, Report


def report_page(report: Report) -> str:
    tables = {
        "Candidates, on LiteRT": _candidates(report) if report.measured else [],
        "Stages, on LiteRT": [{"Stage": each.name, **_cells(each)} for each in report.stages],
        "In the field": _field(report) if report.measured else [],
        "Classes": _classes(report),
        "Files that were judged": [
            {"File": file, "SHA-256": sha} for file, sha in report.judged_files.items()
        ],
    }
    return render_page(
        "export.html",
        report=report,
        engines=engine_table(report),
        caution=caution(report),
        remarks=remarks(report),
        plot=svg(partial(_trade_off, report=report), height=3.6) if report.measured else None,
        trust=report.trust and trust_table(report),
        tables={title: from_rows(rows) for title, rows in tables.items() if rows},
    )


def _cells(each: Profile) -> Cells:
    return {
        "Input, px": str(each.side),
        "Val accuracy": percent(each.accuracy),
        "MB": f"{each.mb:.2f}",
        "Multiply-adds, M": f"{each.multiply_adds / 1e6:,.0f}",
        "ms": f"{each.ms:.2f}",
    }


def _candidates(report: Report) -> list[Cells]:
    rows = []
    for each in report.candidates:
        if gate := each.gate:
            refusal = f"{'failed' if gate.verdict == FAILED else 'too uncertain'}: {gate.cause}"
            outcome = "chosen" if each.name == report.chosen else "within budget" if gate.safe else refusal
            result = {"Estimated drop": str(gate.drop), "Outcome": outcome}
            rows.append({"Candidate": each.name, **_cells(each), **result})
    return rows


def _field(report: Report) -> list[Cells]:
    gate, limit = report.engines[0].gate, report.max_drop + FIELD_ALLOWANCE
    return [
        {
            "Validation photos under": kind,
            "Package accuracy": percent(each.accuracy),
            "Reference accuracy": percent(each.reference_accuracy),
            "Package, unaltered": percent(each.unaltered_accuracy),
            "Reference, unaltered": percent(each.unaltered_reference_accuracy),
            f"Estimated drop from the reference (limit {limit:g})": str(gate.field[kind]),
            "Photos": str(each.photos),
        }
        for kind, each in gate.conditions.items()
    ]


def _classes(report: Report) -> list[Cells]:
    return [
        {
            "Class": label,
            "Test photos": str(score.photos),
            **score_cells(score),
            "Estimated drop": str(report.engines[0].gate.classes.get(label, UNKNOWN)),
        }
        for label, score in report.classes.items()
    ]


def _trade_off(axes: Axes, report: Report) -> None:
    for each in *(stage for stage in report.stages if stage.name == "Reference"), *report.candidates:
        colour, point = (
            COLOURS["package" if each.name == report.chosen else "reference"],
            (each.ms, each.accuracy or 0),
        )
        axes.plot(*point, "x" if each.gate and each.gate.verdict == FAILED else "o", color=colour)
        axes.annotate(each.name, point, xytext=(7, 5), textcoords="offset points", color=colour)
    log_axis(axes)
    axes.margins(0.12)
    axes.set(xlabel="ms on LiteRT, one thread", ylabel="validation accuracy, %")
