"""The files that a result can be written as, by extension."""

import json
from collections.abc import Callable
from pathlib import Path

from edgeleaf.benching.formats import html, latex, markdown, spreadsheet
from edgeleaf.benching.results import BenchResult
from edgeleaf.files import check_writable, whole_file
from edgeleaf_runtime.errors import InputError

FORMATS: dict[str, Callable[[BenchResult], str]] = {
    ".json": lambda result: json.dumps(result.to_json()),
    ".csv": spreadsheet.render,
    ".md": markdown.render,
    ".tex": latex.render,
    ".html": html.render,
}


def check_destination(path: Path) -> None:
    """Fail now, not after an hour on a device."""
    if path.suffix.lower() not in FORMATS or path.is_dir():
        raise InputError(f"Cannot write {path}. Give --out a file that ends in {', '.join(FORMATS)}.")
    check_writable(path.parent)


def write(result: BenchResult, path: Path) -> None:
    with whole_file(path) as draft:
        draft.write_text(FORMATS[path.suffix.lower()](result), "utf-8", "backslashreplace", newline="")
