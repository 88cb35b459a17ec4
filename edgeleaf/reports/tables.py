"""Tables of text, for the terminal, a page or a spreadsheet."""

import csv
import io
from collections.abc import Mapping, Sequence

Table = tuple[list[str], list[list[str]]]  # the headings, and the rows
Cells = dict[str, str]  # by heading
UNKNOWN = "-"


def percent(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.1f}%"


def from_rows(rows: Sequence[Cells]) -> Table:
    return list(rows[0]), [list(row.values()) for row in rows]


def from_columns(columns: Mapping[str, Cells]) -> Table:
    """For a few things with many figures each. A figure that is unknown for them all is left out."""
    first, *_ = cells = columns.values()
    rows = [[name, *(column[name] for column in cells)] for name in first]
    return ["", *columns], [row for row in rows if set(row[1:]) != {UNKNOWN}]


def csv_text(rows: Sequence[Mapping[str, object]]) -> str:
    """A cell that is None or missing is empty."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(column for row in rows for column in row)))
    writer.writeheader()
    writer.writerows({column: _inert(value) for column, value in row.items()} for row in rows)
    return text.getvalue()


def _inert(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value
