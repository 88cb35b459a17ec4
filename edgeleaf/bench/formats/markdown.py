"""Markdown tables."""

import re

from edgeleaf.bench.results import BenchResult
from edgeleaf.bench.tables import Table, comparison, details, remarks


def render(result: BenchResult) -> str:
    notes = "\n".join(f"- {_escape(remark)}" for remark in remarks(result))
    return "\n\n".join([_table(comparison(result)), notes, *map(_table, details(result))]) + "\n"


def _table(table: Table) -> str:
    lines = [table.columns, ["---"] * len(table.columns), *table.rows]
    return f"## {table.title}\n\n" + "\n".join(f"| {' | '.join(map(_escape, line))} |" for line in lines)


def _escape(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))
