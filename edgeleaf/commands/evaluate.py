"""Score models and packages on labelled photos."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Unpack

from edgeleaf.commands.paths import StrPath
from edgeleaf.evaluation.choosing import SPLITS, Choice
from edgeleaf.evaluation.folder import folder_sources, write_folder
from edgeleaf.evaluation.results import Evaluation
from edgeleaf.evaluation.running import Run, coverage_notes, run, truth_of
from edgeleaf.evaluation.subjects import check_subjects, model_subject, names_package, package_subject
from edgeleaf.models.argument import has_card
from edgeleaf.models.names import NAMES
from edgeleaf.models.own.naming import model_name
from edgeleaf.photos import read_labels
from edgeleaf.publishing.digests import digest, model_digest, photos_digest
from edgeleaf.publishing.outputs import claim
from edgeleaf.publishing.privacy import named_within, public_name
from edgeleaf_export.frontends import PreprocessingKeywords, PreprocessingOverrides
from edgeleaf_runtime import InputError


def evaluate(
    models: StrPath | Sequence[StrPath],
    data: StrPath,
    *,
    split: str = "test",
    engine: str | None = None,
    labels: StrPath | None = None,
    out: StrPath | None = None,
    files: bool = True,
    **preprocessing: Unpack[PreprocessingKeywords],
) -> Evaluation:
    """Score each model or package on the same photos. docs/evaluating.md describes the figures.

    Pictures, a page and a CSV go to the folder `out`, by default evaluations/NAME, unless `files` is false.
    """
    names = [os.fspath(each) for each in ([models] if isinstance(models, str | os.PathLike) else models)]
    if not (names := list(dict.fromkeys(names))):
        raise InputError("There is nothing to evaluate. Name a model or a package.")
    if split not in SPLITS:
        raise InputError(f"Unknown split {split!r}. Choose from {', '.join(SPLITS)}.")
    if out is not None and not files:
        raise InputError("Choose one of --out and --no-files.")
    overrides = PreprocessingOverrides.parse(**preprocessing)
    check_subjects(names, labels, overrides)
    subjects = {name: package_subject(name, engine) for name in names if names_package(name)}
    if engine and not subjects:
        raise InputError("--engine is for packages. Leave it out, or export the model first.")
    renamed = read_labels(labels) if labels is not None else None
    default = Path("evaluations", model_name(Path(names[0])) + "-compared" * (len(names) > 1))
    folder = default if out is None else Path(out)
    choice = Choice(Path(data).expanduser())
    scored = photos_digest(*choice.whole.splits.values())
    source = digest(sorted(model_digest(name, None) for name in names), scored, split, engine == "reference")
    place = claim(folder, {source}, given=out is not None, folder=True, recorded=folder_sources)
    with place if files else nullcontext() as settled:
        for name in [name for name in names if name not in subjects]:
            ready = name not in NAMES and has_card(Path(name))  # it needs no photos, and splitting is slow
            subjects[name] = model_subject(name, None if ready else choice.with_splits, renamed, overrides)
        chosen = choice.choose(split, list(subjects.values()))
        photos = named_within(chosen.photos, data)
        truths = {name: truth_of(photos, name, subjects[name].labels) for name in names}
        runs: list[Run] = []
        notes = chosen.notes
        for name, shown in _shown(names).items():
            runs.append(run(shown, subjects[name], photos, truths[name], runs[0] if runs else None))
            notes += [f"{shown}: {note}" if len(names) > 1 else note for note in subjects[name].notes]
            notes += coverage_notes(runs[-1])
        evaluated = [each.evaluated for each in runs]
        written, notes = settled() if settled else None, list(dict.fromkeys(notes))
        result = Evaluation(chosen.description, len(photos), evaluated, notes, written, source=source)
        if written:
            write_folder(written, result, runs, photos)
    return result


def _shown(names: list[str]) -> dict[str, str]:
    """What the result calls each model: never by a private path, and no two alike."""
    public = [public_name(name, "model") for name in names]
    return {
        name: shown + f" #{number}" * (public.count(shown) > 1)
        for number, (name, shown) in enumerate(zip(names, public, strict=True), 1)
    }
