"""The files of an evaluation."""

import base64
import csv
import io
import json
import re
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from edgeleaf.cells import inert
from edgeleaf.evaluating import tables
from edgeleaf.evaluating.pictures import pictures
from edgeleaf.evaluating.results import Evaluation
from edgeleaf.evaluating.running import Run
from edgeleaf.pages import is_our_png, render_page
from edgeleaf.photos import Photo
from edgeleaf_runtime import InputError

JSON, PAGE, CSV = "evaluation.json", "evaluation.html", "evaluation.csv"
TITLES = {"confusion": "Confusion matrix", "roc": "ROC curves", "mistakes": "Worst mistakes"}
_WRITTEN = re.compile(rf"evaluation\.(json|html|csv)|({'|'.join(TITLES)})(-[0-9]+)?\.png")


def earlier_files(folder: Path) -> list[Path]:
    """Those that a new evaluation replaces. Refuses a folder where they might be someone else's."""
    found = sorted(path for path in folder.glob("*") if _WRITTEN.fullmatch(path.name))
    marked = (folder / JSON).is_file() and b'"evaluation_format"' in (folder / JSON).read_bytes()
    for path in found:
        if not marked or (path.suffix == ".png" and not is_our_png(path)):
            raise InputError(
                f"{path} was not written by edgeleaf evaluate. Move it, or choose another --out."
            )
    return found


def write_folder(folder: Path, result: Evaluation, runs: Sequence[Run], photos: Sequence[Photo]) -> None:
    files = {JSON: json.dumps(asdict(result), indent=2, default=str).encode(), CSV: _csv(result)}
    named, sections = {photo.name: photo for photo in photos}, []
    for number, done in enumerate(runs, 1):
        drawn = pictures(done, named)
        files |= {f"{kind}{f'-{number}' * (len(runs) > 1)}.png": data for kind, data in drawn.items()}
        images = {TITLES[kind]: base64.b64encode(data).decode() for kind, data in drawn.items()}
        sections.append((done.evaluated.model, tables.class_table(done.evaluated), images))
    files[PAGE] = render_page(
        "evaluate.html",
        comparison=tables.comparison(result),
        remarks=tables.remarks(result),
        sections=sections,
    ).encode(errors="replace")

    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".edgeleaf-") as draft:
        for name, data in files.items():  # all of them first, so that a full disk changes nothing
            Path(draft, name).write_bytes(data)
        stale = [path for path in earlier_files(folder) if path.name not in files]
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
        }
        for model in result.models
        for label, metrics in tables.class_rows(model)
    ]
    text = io.StringIO()
    csv.writer(text).writerows([lines[0], *(map(inert, line.values()) for line in lines)])
    return text.getvalue().encode(errors="backslashreplace")
