"""The files that a result can be written as, by extension."""

import json
from collections.abc import Callable
from pathlib import Path

from edgeleaf.bench.formats import html, latex, markdown, spreadsheet
from edgeleaf.bench.results import BenchResult
from edgeleaf_export.files import whole_file
from edgeleaf_runtime.errors import InputError

FORMATS: dict[str, Callable[[BenchResult], str]] = {
    ".json": lambda result: json.dumps(result.to_json()),
    ".csv": spreadsheet.render,
    ".md": markdown.render,
    ".tex": latex.render,
    ".html": html.render,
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
