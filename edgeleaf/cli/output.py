"""Results on standard output, as a table or JSON. Users' text is never read as markup."""

import json
from collections.abc import Sequence
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table

GAP = 3  # between columns


def _console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 10_000  # a pipe has no width to wrap at
    return console


def printable(text: str) -> str:
    """Escape control characters, which a file name could otherwise send to the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else repr(char)[1:-1] for char in text)


def print_text(*lines: str) -> None:
    _console().print(printable("\n".join(lines)), soft_wrap=True)


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2, default=str))


def print_table(columns: Sequence[str], rows: Sequence[Sequence[str]], names: int = 0) -> None:
    """With `names`, a table too wide for the terminal comes in parts, which each repeat that many columns.

    Squeezing it would break figures in two.
    """
    console, parts = _console(), [list(range(names + 1))]
    widths = [max(map(cell_len, cells)) + GAP for cells in zip(columns, *rows, strict=True)]
    for index in range(names + 1, len(columns)):
        if names and sum(widths[each] for each in (*parts[-1], index)) - GAP > console.width:
            parts.append(list(range(names)))
        parts[-1].append(index)
    for part in parts:
        if part is not parts[0]:
            console.print()
        headings = (Column(printable(columns[each]), overflow="fold") for each in part)
        table = Table(*headings, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for row in rows:
            table.add_row(*(printable(row[each]) for each in part))
        console.print(table)
