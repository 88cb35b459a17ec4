"""LaTeX tables, to \\input into a paper."""

from edgeleaf.bench.results import BenchResult
from edgeleaf.bench.tables import Table, comparison, details, remarks

_SPECIAL = str.maketrans(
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


def render(result: BenchResult) -> str:
    tables = [_table(comparison(result), " ".join(remarks(result))), *map(_table, details(result))]
    return "% Needs \\usepackage{booktabs,graphicx}\n" + "\n".join(tables)


def _table(table: Table, note: str = "") -> str:
    header, *rows = (" & ".join(map(_escape, line)) + r" \\" for line in (table.columns, *table.rows))
    alignment = "".join(
        "r" if all(cell[:1] in "-0123456789" for cell in column) else "l"
        for column in zip(*table.rows, strict=True)
    )
    lines = [
        r"\begin{table}\centering",
        rf"\caption{{{_escape(f'{table.title}. {note}')}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _escape(text: str) -> str:
    return " ".join(text.split()).translate(_SPECIAL)
