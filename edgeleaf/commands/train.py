"""edgeleaf train"""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, overload

from edgeleaf.commands.paths import StrPath
from edgeleaf.exporting.model_argument import has_card
from edgeleaf.files import check_writable
from edgeleaf.framework import start_keras
from edgeleaf.photos import PhotoSet, open_photos
from edgeleaf.training.crops import find_crops
from edgeleaf.training.history import Check, draw_curves
from edgeleaf.training.settings import Plan, check_trainable, make_plan
from edgeleaf_runtime.errors import InputError

log = logging.getLogger(__name__)
CURVES = ".curves.png"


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
    plan = make_plan(model, **options)
    if not per_crop:
        path = _checked(Path(out or f"{model}.keras"))
        (training,) = _train_all(plan, [(_opened(Path(data)), path)])
        return training
    folder = Path(out or model)
    if folder.suffix == ".keras" or folder.is_file():
        raise InputError(f"With --per-crop, --out must name a folder, not {folder}.")
    crops, skipped = find_crops(Path(data).expanduser())
    # Every crop is checked before the first one trains.
    jobs = [(_opened(crop), _checked(folder / f"{crop.name}.keras")) for crop in crops]
    return Crops({each.path.stem: each for each in _train_all(plan, jobs)}, tuple(skipped))


def _checked(path: Path) -> Path:
    if path.suffix != ".keras" or path.is_dir():
        raise InputError(f"--out must name a file that ends in .keras, not {path}.")
    check_writable(path.parent)
    # Curves are ours if they lie beside our model: the first ones had no mark.
    for taken in (each for each in (path, path.with_suffix(CURVES)) if each.exists() and not has_card(path)):
        from edgeleaf.pages import is_our_png

        if not is_our_png(taken):
            raise InputError(f"{taken} was not written by edgeleaf train. Move it, or choose another --out.")
    return path


def _opened(data: Path) -> PhotoSet:
    photos = open_photos(data)
    check_trainable(photos)
    return photos


def _train_all(plan: Plan, jobs: list[tuple[PhotoSet, Path]]) -> list[Training]:
    """The checkpoints stay until every model is written, so that a run that fails late repeats no step."""
    checkpoints: list[Path] = []
    done = []
    for number, (photos, path) in enumerate(jobs, 1):
        if len(jobs) > 1:
            log.info("Crop %d of %d: %r", number, len(jobs), path.stem)
        done.append(_train(plan, photos, path, checkpoints))
    for checkpoint in checkpoints:
        checkpoint.unlink(missing_ok=True)
    return done


def _train(plan: Plan, photos: PhotoSet, path: Path, checkpoints: list[Path]) -> Training:
    start_keras()
    from edgeleaf.training.head import train_model

    outcome = train_model(plan, photos, finished=checkpoints.append)
    outcome.trained.save(path)
    card, curves = outcome.trained.card, path.with_suffix(CURVES)
    draw_curves(outcome.history, plan.name, curves)
    return Training(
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
