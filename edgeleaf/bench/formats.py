"""The files that a result can be written as. Each escapes the tables' plain text in its own way."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from edgeleaf.bench.results import BenchResult, DeviceResult
from edgeleaf.bench.tables import Table, comparison, details, entries, named, remarks
from edgeleaf.reports.tables import csv_text
from edgeleaf_export.files import whole_file
from edgeleaf_runtime.errors import InputError

_LATEX_SPECIAL = str.maketrans(
    {
        **{char: f"\\{char}" for char in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # after a line break, these two would be read as its option
        "*": "{*}",
    }
)


def _csv(result: BenchResult) -> str:
    """One line for each row, with every figure unrounded."""
    lines = [
        line | {"source": each.source}
        for name, each in named(result).items()
        for line in _csv_lines(name, each)
    ]
    return csv_text(lines)


def _csv_lines(name: str, device: DeviceResult) -> list[dict[str, object]]:
    about: dict[str, object] = {"device": name, "package": device.package}
    if not device.raw:
        return [{**about, "error": device.error}]
    about |= {
        "hardware": device.raw.hardware,
        "threads": device.protocol.threads,
        "photos": len(device.photos) - device.field_photos,
        "field photos": device.field_photos,
    }
    about |= {"throttled": device.throttled, "emulated": device.raw.emulated}
    lines = []
    for row, run in zip(device.rows, device.raw.runs, strict=False):
        line = {**about, **asdict(row)}
        del line["recall"]
        line |= {f"recall {label}": value for label, value in row.recall.items()}
        line |= {
            f"photos/s, threads {t.threads}, batch {t.batch}": t.photos / t.seconds for t in run.throughput
        }
        lines.append(line)
    return lines


def _markdown(result: BenchResult) -> str:
    notes = "\n".join(f"- {_markdown_text(remark)}" for remark in remarks(result))
    return (
        "\n\n".join([_markdown_table(comparison(result)), notes, *map(_markdown_table, details(result))])
        + "\n"
    )


def _markdown_table(table: Table) -> str:
    lines = [table.columns, ["---"] * len(table.columns), *table.rows]
    return f"## {table.title}\n\n" + "\n".join(
        f"| {' | '.join(map(_markdown_text, line))} |" for line in lines
    )


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))


def _latex(result: BenchResult) -> str:
    """Tables to \\input into a paper."""
    tables = [
        _latex_table(comparison(result), " ".join(remarks(result))),
        *map(_latex_table, details(result)),
    ]
    return "% Needs \\usepackage{booktabs,graphicx}\n" + "\n".join(tables)


def _latex_table(table: Table, note: str = "") -> str:
    header, *rows = (" & ".join(map(_latex_text, line)) + r" \\" for line in (table.columns, *table.rows))
    alignment = "".join(
        "r" if all(cell[:1] in "-0123456789" for cell in column) else "l"
        for column in zip(*table.rows, strict=True)
    )
    lines = [
        r"\begin{table}\centering",
        rf"\caption{{{_latex_text(f'{table.title}. {note}')}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _latex_text(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX_SPECIAL)


def _html(result: BenchResult) -> str:
    """One page that needs no other file."""
    from edgeleaf.bench.plots import plots  # matplotlib is slow to import
    from edgeleaf.reports.pages import render_page

    return render_page(
        "bench.html",
        packages=", ".join(dict.fromkeys(each.package for each in result.devices)),
        comparison=comparison(result),
        remarks=remarks(result),
        plots=plots(entries(result)),
        details=details(result),
    )


FORMATS: dict[str, Callable[[BenchResult], str]] = {
    ".json": lambda result: json.dumps(result.to_json()),
    ".csv": _csv,
    ".md": _markdown,
    ".tex": _latex,
    ".html": _html,
}
# The other two have a field for the sources.
COMMENTS = {".md": "\n<!-- {} -->\n", ".html": "\n<!-- {} -->\n", ".tex": "% {}\n"}


def check_format(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"Cannot write {path}. Give --out a file that ends in {', '.join(FORMATS)}.")


def write(result: BenchResult, path: Path) -> None:
    suffix, sources = path.suffix.lower(), " ".join(each.source for each in result.devices)
    text = FORMATS[suffix](result) + COMMENTS.get(suffix, "").format(sources)
    with whole_file(path) as draft:
        draft.write_text(text, "utf-8", "backslashreplace", newline="")
