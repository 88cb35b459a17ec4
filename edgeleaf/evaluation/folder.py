"""The files of an evaluation."""

import base64
import csv
import io
import json
import re
import tempfile
from collections.abc import Sequence, Set
from dataclasses import asdict, replace
from pathlib import Path

from edgeleaf.evaluation import tables
from edgeleaf.evaluation.pictures import pictures
from edgeleaf.evaluation.results import Evaluation
from edgeleaf.evaluation.running import Run
from edgeleaf.photos import Photo
from edgeleaf.publishing.outputs import UNKNOWN, recorded_in
from edgeleaf.reports.cells import inert
from edgeleaf.reports.pages import render_page, with_source

JSON, PAGE, CSV = "evaluation.json", "evaluation.html", "evaluation.csv"
TITLES = {"confusion": "Confusion matrix", "roc": "ROC curves", "mistakes": "Worst mistakes"}
_WRITTEN = re.compile(rf"evaluation\.(json|html|csv)|({'|'.join(TITLES)})(-[0-9]+)?\.png")


def folder_sources(folder: Path) -> Set[str]:
    """Only the files that an evaluation would replace count: the folder may hold others."""
    if not folder.is_dir():
        return recorded_in(folder) and UNKNOWN
    return {source for path in _earlier_files(folder) for source in recorded_in(path)}


def _earlier_files(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if _WRITTEN.fullmatch(path.name)]


def write_folder(folder: Path, result: Evaluation, runs: Sequence[Run], photos: Sequence[Photo]) -> None:
    stored = asdict(replace(result, folder=Path()))
    files = {JSON: json.dumps(stored, indent=2, default=str).encode(), CSV: _csv(result)}
    named, sections = {photo.name: photo for photo in photos}, []
    for number, done in enumerate(runs, 1):
        drawn = {kind: with_source(data, result.source) for kind, data in pictures(done, named).items()}
        files |= {f"{kind}{f'-{number}' * (len(runs) > 1)}.png": data for kind, data in drawn.items()}
        images = {TITLES[kind]: base64.b64encode(data).decode() for kind, data in drawn.items()}
        sections.append((done.evaluated.model, tables.class_table(done.evaluated), images))
    files[PAGE] = render_page(
        "evaluate.html",
        comparison=tables.comparison(result),
        remarks=tables.remarks(result),
        sections=sections,
        source=result.source,
    ).encode(errors="replace")

    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".edgeleaf-") as draft:
        for name, data in files.items():  # all of them first, so that a full disk changes nothing
            Path(draft, name).write_bytes(data)
        stale = [path for path in _earlier_files(folder) if path.name not in files]
        for name in files:
            Path(draft, name).replace(folder / name)
    for path in stale:
        path.unlink()


def _csv(result: Evaluation) -> bytes:
    """A line for each class and average of each model, unrounded. An undefined figure is empty."""
    lines = [
        {
            "model": model.model,
            "class": label,
            **asdict(metrics),
            **{
                name: getattr(model.scores, name)
                for name in ("accuracy", "accuracy_low", "accuracy_high", "loss")
            },
            "overall_mcc": model.scores.mcc,
            **{name: getattr(model, name) for name in ("unsure", "seconds_per_epoch", "seconds_per_photo")},
            "source": result.source,
        }
        for model in result.models
        for label, metrics in tables.class_rows(model)
    ]
    text = io.StringIO()
    csv.writer(text).writerows([lines[0], *(map(inert, line.values()) for line in lines)])
    return text.getvalue().encode(errors="backslashreplace")
