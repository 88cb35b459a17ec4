"""edgeleaf export"""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Literal, Unpack

from edgeleaf.bench.results import load_probe_times
from edgeleaf.commands.interruption import interruptible
from edgeleaf.commands.paths import StrPath
from edgeleaf.models.argument import check_model
from edgeleaf.models.names import BUILT_IN, NAMES, STUDENT, check_student
from edgeleaf.models.own.naming import model_name
from edgeleaf.photos import open_photos, read_labels
from edgeleaf.photos.unlabelled import open_unlabelled
from edgeleaf.publishing.digests import digest, model_digest
from edgeleaf.publishing.package import card_digests, destination
from edgeleaf.training.checks import check_trainable
from edgeleaf_export import FORMATS, Costs, Deadline, Options, Report, graph_of, start_keras
from edgeleaf_export.frontends import PreprocessingKeywords, PreprocessingOverrides
from edgeleaf_runtime.errors import InputError

MINUTES, LEAST_MINUTES, MOST_MINUTES = 30.0, 3, 1440


@dataclass(frozen=True)
class Export:
    path: Path
    report: Report


def export(
    model: StrPath | None = None,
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
    minutes: float = MINUTES,
    max_ms: float | None = None,
    unlabelled: StrPath | None = None,
    keep_best: bool | Callable[[], bool] = False,
    **preprocessing: Unpack[PreprocessingKeywords],
) -> Export:
    """Compile a model into a package. docs/exporting.md describes each option.

    With no `model`, one is trained on the photos in `data`. After `minutes` the best model so far is written.
    So it is after Ctrl-C, if `keep_best` is true or is a function that then says so.

    Raises InputError for a bad input and BudgetError if no model is within `max_drop`. Either way nothing is
    written, and an earlier package at `out` stays as it was.
    """
    if not LEAST_MINUTES <= minutes <= MOST_MINUTES:
        raise InputError(f"--minutes is {LEAST_MINUTES} to {MOST_MINUTES:,}, not {minutes}.")
    deadline, from_photos = Deadline(60.0 * minutes), model is None
    if student:
        check_student(student)
    if model is None:
        _check_from_photos(data, labels)
        model, student = student or STUDENT, None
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
        max_ms=max_ms,
        sparsity=sparsity,
        seed=seed,
    )
    if data is None:
        _check_without_photos(
            model, options, {"--student": student, "--target": target, "--unlabelled": unlabelled}
        )
    if unlabelled is not None and not (from_photos or student or options.prune != "off" or sparsity):
        raise InputError("--unlabelled photos are for training, and this export trains nothing. Add --int8.")
    names = read_labels(labels) if labels is not None else None
    costs = Costs(load_probe_times(target) if target is not None else None)
    name = model_name(Path(model))
    folder = Path(out) if out is not None else Path("packages", name)
    photos = open_photos(data, one_class=model not in NAMES) if data is not None else None
    known = digest(model_digest(model, photos), "distilled") if from_photos else model_digest(model, photos)
    with destination(folder, {known, *card_digests(model, bool(photos))}, given=out is not None) as publish:
        others = open_photos(field, split=False, one_class=True) if field is not None else None
        notes, extra = list(photos.notes) if photos else [], []
        if photos and unlabelled is not None:
            scored = [*photos.val, *photos.test, *(chain(*others.splits.values()) if others else ())]
            extra = open_unlabelled(Path(unlabelled), photos.train, scored, notes)
        if photos and from_photos:
            check_trainable(photos)
        start_keras()
        from edgeleaf.models.builtin import STORED
        from edgeleaf.models.distilled import Distillation
        from edgeleaf.models.export_inputs import compiler_inputs, data_set
        from edgeleaf.models.source import open_source, open_student, opened_student
        from edgeleaf.reports.export_page import report_page
        from edgeleaf_export import export_model, export_stored

        with interruptible(deadline.interruption, keep_best):
            if photos and from_photos:
                samples = data_set(photos.classes, {}, photos, others, extra, [])
                taught = Distillation(model, photos.classes, samples, options, costs).alone(deadline)
                opened = opened_student(taught, photos, notes)
            else:
                opened = open_source(model, photos, names, overrides, notes)
            if not (student or graph_of(opened.teacher)):
                student, options = STUDENT, replace(options, prune="auto") if prune is None else options
                notes.append("The model does not compile, so the package holds a student that it taught.")
            source, samples = compiler_inputs(opened, name, known, photos, others, notes, extra)
            if model == BUILT_IN and not photos:
                done = export_stored(source, STORED, samples, options)
            else:
                teacher = opened.teacher
                learner = open_student(student, teacher.labels) if student else None
                lesson = Distillation(student or STUDENT, teacher.labels, samples, options, costs, teacher)
                distil = None if from_photos else lesson.beside_model
                done = export_model(source, samples, options, learner, costs, deadline, distil)
        reports = {
            "report.json": json.dumps(asdict(done.report), indent=2),
            "report.html": report_page(done.report),
        }
        files = done.files | {name: text.encode(errors="replace") for name, text in reports.items()}
        return Export(publish(files), done.report)


def _check_without_photos(model: str, options: Options, given: dict[str, object]) -> None:
    int8 = options.precision == "int8"
    if int8 and model != BUILT_IN:
        raise InputError("--int8 needs photos, to calibrate and validate the model. Add --data PHOTOS.")
    needs = given | {
        "--min-speedup": options.min_speedup,
        "--max-mb": options.max_mb,
        "--max-ms": options.max_ms,
        "--sparsity": options.sparsity,
        "--prune RATIO": isinstance(options.prune, float),
        "--prune auto without --int8": options.prune == "auto" and not int8,
    }
    for option in filter(needs.get, needs):
        raise InputError(f"{option} needs photos, to retrain the model and validate it. Add --data PHOTOS.")


def _check_from_photos(data: StrPath | None, labels: StrPath | None) -> None:
    if data is None:
        raise InputError("Give --data PHOTOS to train a model on, or --model NAME|FILE to export one.")
    if labels is not None:
        raise InputError("A new model takes its labels from the class folders' names. Leave out --labels.")
