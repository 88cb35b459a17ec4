"""edgeleaf train"""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, overload

from edgeleaf.commands.paths import StrPath
from edgeleaf.photos import PhotoSet, open_photos
from edgeleaf.publishing.digests import digest, photos_digest
from edgeleaf.publishing.outputs import claim
from edgeleaf.training.crops import find_crops
from edgeleaf.training.history import Check, draw_curves
from edgeleaf.training.settings import Plan, check_trainable, make_plan
from edgeleaf_export import start_keras
from edgeleaf_export.files import whole_file
from edgeleaf_runtime.errors import InputError

log = logging.getLogger(__name__)
CURVES = ".curves.png"
Job = tuple[PhotoSet, Callable[[], Path]]


@dataclass(frozen=True)
class Training:
    path: Path
    labels: tuple[str, ...]
    train_photos: int
    val_photos: int
    val_accuracy: float  # percent
    licence: str
    seconds_per_epoch: float
    curves: Path  # a picture of the history
    history: tuple[Check, ...]


@dataclass(frozen=True)
class Crops:
    models: dict[str, Training]
    skipped: tuple[str, ...]  # the crops with only one class


@overload
def train(
    model: str, data: StrPath, out: StrPath | None = None, *, per_crop: Literal[False] = False, **options: Any
) -> Training: ...
@overload
def train(
    model: str, data: StrPath, out: StrPath | None = None, *, per_crop: Literal[True], **options: Any
) -> Crops: ...
def train(
    model: str, data: StrPath, out: StrPath | None = None, *, per_crop: bool = False, **options: Any
) -> Training | Crops:
    """Train the named model and write MODEL.keras or `out`. docs/models.md describes the options.

    With `per_crop`, each folder in `data` is a set of photos, and `out` is a folder for their models.
    """
    plan, path = make_plan(model, **options), Path(out or (model if per_crop else f"{model}.keras"))
    if not per_crop:
        if path.suffix != ".keras":
            raise InputError(f"--out must name a file that ends in .keras, not {path}.")
        with claim(path, set(), given=bool(out)) as place:
            return _train_all(plan, [(_opened(Path(data)), place)])[0]
    if out and (path.suffix == ".keras" or path.is_file()):
        raise InputError(f"With --per-crop, --out must name a folder, not {path}.")
    crops, skipped = find_crops(Path(data).expanduser())
    with ExitStack() as claims:
        folder = path if out else claims.enter_context(claim(path, set(), given=False, folder=True))()
        # Every crop is checked before the first one trains.
        places = [claims.enter_context(claim(folder / f"{c.name}.keras", set(), given=True)) for c in crops]
        done = _train_all(plan, list(zip(map(_opened, crops), places, strict=True)))
    return Crops({crop.name: each for crop, each in zip(crops, done, strict=True)}, tuple(skipped))


def _opened(data: Path) -> PhotoSet:
    photos = open_photos(data)
    check_trainable(photos)
    return photos


def _train_all(plan: Plan, jobs: list[Job]) -> list[Training]:
    """The models appear together at the end, so that a run that stops can resume under the same names."""
    start_keras()
    from edgeleaf.reports.pages import with_source
    from edgeleaf.training.head import train_model

    checkpoints: list[Path] = []
    outcomes, done = [], []
    for number, (photos, place) in enumerate(jobs, 1):
        if len(jobs) > 1:
            log.info("Crop %d of %d: %r", number, len(jobs), place().stem)
        source = digest(repr(plan), photos_digest(photos.train, photos.val))
        outcomes.append((source, train_model(plan, photos, finished=checkpoints.append)))
    with ExitStack() as files:
        for (photos, place), (source, outcome) in zip(jobs, outcomes, strict=True):
            path, card = place(), outcome.trained.card
            outcome.trained.save(files.enter_context(whole_file(path)))
            curves = files.enter_context(claim(path.with_suffix(CURVES), {source}, given=False))()
            draw_curves(outcome.history, plan.name, draft := files.enter_context(whole_file(curves)))
            draft.write_bytes(with_source(draft.read_bytes(), source))
            done.append(
                Training(
                    path,
                    card.labels,
                    len(photos.train),
                    len(photos.val),
                    card.provenance["val_accuracy"],
                    card.licence,
                    card.provenance["seconds_per_epoch"],
                    curves,
                    outcome.history,
                )
            )
    for checkpoint in checkpoints:
        checkpoint.unlink(missing_ok=True)
    return done
