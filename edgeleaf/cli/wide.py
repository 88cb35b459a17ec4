"""A table that is wider than the terminal, in parts. Squeezing it would break names and figures in two."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console

from edgeleaf.cli.output import print_table, print_text

GAP = 3  # between columns


def print_wide(columns: Sequence[str], rows: Sequence[Sequence[str]], names: int = 1) -> None:
    """Each part repeats the first `names` columns."""
    console, parts = Console(), [list(range(names + 1))]
    widths = [max(map(cell_len, cells)) + GAP for cells in zip(columns, *rows, strict=True)]
    for index in range(names + 1, len(columns)):
        if console.is_terminal and sum(widths[each] for each in (*parts[-1], index)) - GAP > console.width:
            parts.append(list(range(names)))
        parts[-1].append(index)
    for part in parts:
        if part is not parts[0]:
            print_text("")
        print_table([columns[each] for each in part], ([row[each] for each in part] for row in rows))
