"""CSV files, as spreadsheets and data frames write them."""

import csv
import io
import re
from itertools import zip_longest

from edgeleaf.photos.names import name_key

TABLE_SUFFIXES = (".csv", ".tsv")
_LABEL_HEADING = re.compile(r"((label|class|category|disease|diagnosis|target)(e?s)?)(name|id)?")


def read_rows(text: str) -> list[list[str]]:
    """The rows that hold anything, all of one width."""
    readings = (
        list(csv.reader(io.StringIO(text, None), delimiter=mark, skipinitialspace=True)) for mark in "\t;,"
    )
    rows = max(readings, key=lambda each: sum(len(row) > 1 for row in each))
    columns = zip_longest(*(map(_tidy, row) for row in rows), fillvalue="")
    return [list(row) for row in zip(*filter(any, columns), strict=True) if any(row)]


def _tidy(cell: str) -> str:
    return re.sub(r"^(\d+)\.0+$", r"\1", " ".join(cell.split()))  # a data frame may write 3 as 3.0


def is_label_heading(heading: str) -> bool:
    return bool(_LABEL_HEADING.fullmatch(name_key(heading)))
