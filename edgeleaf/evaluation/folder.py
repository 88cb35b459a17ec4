"""The files of an evaluation."""

import base64
import json
import re
from collections.abc import Sequence, Set
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from edgeleaf.evaluation import tables
from edgeleaf.evaluation.pictures import pictures
from edgeleaf.evaluation.results import Evaluation
from edgeleaf.evaluation.running import Run
from edgeleaf.photos import Photo
from edgeleaf.publishing.outputs import UNKNOWN, recorded_in
from edgeleaf.reports.pages import render_page
from edgeleaf.reports.tables import csv_text
from edgeleaf_export.files import whole_file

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
    files: dict[str, bytes] = {}
    named, sections = {photo.name: photo for photo in photos}, []
    for number, done in enumerate(runs, 1):
        drawn = pictures(done, named, result.source)
        files |= {f"{kind}{f'-{number}' * (len(runs) > 1)}.png": data for kind, data in drawn.items()}
        images = {TITLES[kind]: base64.b64encode(data).decode() for kind, data in drawn.items()}
        sections.append((done.evaluated.model, tables.class_table(done.evaluated), images))
    summary = {"comparison": tables.comparison(result), "remarks": tables.remarks(result)}
    texts = {
        "evaluation.json": json.dumps(asdict(result) | {"folder": "."}, indent=2),
        "evaluation.csv": csv_text(_csv_rows(result)),
        "evaluation.html": render_page("evaluate.html", **summary, sections=sections, source=result.source),
    }
    files |= {name: text.encode(errors="backslashreplace") for name, text in texts.items()}

    with ExitStack() as drafts:  # all are written before any is moved, so that a full disk changes nothing
        for name, data in files.items():
            drafts.enter_context(whole_file(folder / name)).write_bytes(data)
    for path in _earlier_files(folder):
        if path.name not in files:
            path.unlink()


def _csv_rows(result: Evaluation) -> list[dict[str, object]]:
    """One for each class and average of each model, unrounded."""
    overall = "accuracy", "accuracy_low", "accuracy_high", "loss"
    return [
        {
            "model": model.model,
            "class": label,
            **asdict(metrics),
            **{name: getattr(model.scores, name) for name in overall},
            "overall_mcc": model.scores.mcc,
            **{name: getattr(model, name) for name in ("unsure", "seconds_per_epoch", "seconds_per_photo")},
            "source": result.source,
        }
        for model in result.models
        for label, metrics in tables.class_rows(model)
    ]
