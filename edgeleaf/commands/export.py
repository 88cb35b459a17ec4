"""edgeleaf export"""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, Unpack

from edgeleaf.bench.results import load_probe_times
from edgeleaf.commands.paths import StrPath
from edgeleaf.models.argument import check_model
from edgeleaf.models.names import BUILT_IN, NAMES, entry_named
from edgeleaf.models.own.naming import model_name
from edgeleaf.photos import open_photos, read_labels
from edgeleaf.publishing.digests import model_digest
from edgeleaf.publishing.package import card_digests, destination
from edgeleaf_export import FORMATS, Costs, Options, Report, start_keras
from edgeleaf_export.frontends import PreprocessingKeywords, PreprocessingOverrides
from edgeleaf_runtime.errors import InputError


@dataclass(frozen=True)
class Export:
    path: Path
    report: Report


def export(
    model: StrPath,
    *,
    int8: bool = False,
    fp16: bool = False,
    data: StrPath | None = None,
    field: StrPath | None = None,
    prune: Literal["auto", "off"] | float | None = None,
    max_drop: float = 1.0,
    student: str | None = None,
    formats: Sequence[str] = tuple(FORMATS),
    labels: StrPath | None = None,
    out: StrPath | None = None,
    effort: str = "normal",
    min_speedup: float | None = None,
    max_mb: float | None = None,
    sparsity: float = 0.0,
    target: StrPath | None = None,
    seed: int = 0,
    **preprocessing: Unpack[PreprocessingKeywords],
) -> Export:
    """Compile a model into a package. docs/exporting.md describes each option.

    Raises InputError for a bad input and BudgetError if no model is within `max_drop`. Either way nothing is
    written, and an earlier package at `out` stays as it was.
    """
    model = os.fspath(model)
    overrides = PreprocessingOverrides.parse(**preprocessing)
    check_model(model, overrides)
    if int8 and fp16:
        raise InputError("Choose one of --int8 and --fp16.")
    options = Options(
        precision="int8" if int8 else "float16" if fp16 else "float32",
        prune=("auto" if int8 or student else "off") if prune is None else prune or "off",
        max_drop=max_drop,
        formats=tuple(dict.fromkeys(formats)),
        effort=effort,
        min_speedup=min_speedup,
        max_mb=max_mb,
        sparsity=sparsity,
        seed=seed,
    )
    if data is None:
        if int8 and model != BUILT_IN:
            raise InputError("--int8 needs photos, to calibrate and validate the model. Add --data PHOTOS.")
        needs = {"--student": student, "--target": target, "--min-speedup": min_speedup, "--max-mb": max_mb}
        needs |= {"--sparsity": sparsity, "--prune RATIO": isinstance(options.prune, float)}
        needs |= {"--prune auto without --int8": options.prune == "auto" and not int8}
        for option in filter(needs.get, needs):
            raise InputError(
                f"{option} needs photos, to retrain the model and validate it. Add --data PHOTOS."
            )
    if student:
        entry_named(student)
    names = read_labels(labels) if labels is not None else None
    costs = Costs(load_probe_times(target)) if target is not None else None
    name = model_name(Path(model))
    folder = Path(out) if out is not None else Path("packages", name)
    photos = open_photos(data, one_class=model not in NAMES) if data is not None else None
    digest = model_digest(model, photos)
    with destination(folder, {digest, *card_digests(model, bool(photos))}, given=out is not None) as publish:
        others = open_photos(field, split=False, one_class=True) if field is not None else None
        start_keras()
        from edgeleaf.models.builtin import STORED
        from edgeleaf.models.export_inputs import compiler_inputs
        from edgeleaf.models.source import open_source, open_student
        from edgeleaf.reports.export_page import report_page
        from edgeleaf_export import export_model, export_stored

        notes = list(photos.notes) if photos else []
        opened = open_source(model, photos, names, overrides, notes, student=bool(student))
        source, samples = compiler_inputs(opened, name, digest, photos, others, notes)
        if model == BUILT_IN and not photos:
            done = export_stored(source, STORED, samples, options)
        else:
            learner = open_student(student, opened.card.labels) if student else None
            done = export_model(source, samples, options, learner, costs)
        reports = {
            "report.json": json.dumps(asdict(done.report), indent=2),
            "report.html": report_page(done.report),
        }
        files = done.files | {name: text.encode(errors="replace") for name, text in reports.items()}
        return Export(publish(files), done.report)
