"""edgeleaf train"""

import logging
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, overload

from edgeleaf.commands.paths import StrPath
from edgeleaf.framework import start_keras
from edgeleaf.photos import PhotoSet, open_photos
from edgeleaf.training.crops import find_crops
from edgeleaf.training.history import Check, draw_curves
from edgeleaf.training.settings import Plan, check_trainable, make_plan
from edgeleaf_runtime.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Training:
    path: Path
    labels: tuple[str, ...]
    train_photos: int
    val_photos: int
    val_accuracy: float  # percent
    licence: str
    seconds_per_epoch: float
    curves: Path | None  # a picture of the history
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
        return _train(plan, _opened(Path(data)), path)
    folder = Path(out or model)
    if folder.suffix == ".keras" or folder.is_file():
        raise InputError(f"With --per-crop, --out must name a folder, not {folder}.")
    crops, skipped = find_crops(Path(data).expanduser())
    # Every crop is checked before the first one trains.
    jobs = {crop.name: (_opened(crop), _checked(folder / f"{crop.name}.keras")) for crop in crops}
    models: dict[str, Training] = {}
    for name, job in jobs.items():
        log.info("Crop %d of %d: %r", len(models) + 1, len(jobs), name)
        models[name] = _train(plan, *job)
    return Crops(models, tuple(skipped))


def _checked(path: Path) -> Path:
    if path.suffix != ".keras" or path.is_dir():
        raise InputError(f"--out must name a file that ends in .keras, not {path}.")
    nearest = next(parent for parent in path.absolute().parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:  # better now than after hours of training
        raise InputError(f"Cannot write in {nearest}: {error.strerror}. Choose another --out.") from error
    return path


def _opened(data: Path) -> PhotoSet:
    photos = open_photos(data)
    check_trainable(photos)
    return photos


def _train(plan: Plan, photos: PhotoSet, path: Path) -> Training:
    start_keras()
    from edgeleaf.training.head import train_model

    outcome = train_model(plan, photos)
    outcome.trained.save(path)
    card, curves = outcome.trained.card, path.with_suffix(".curves.png") if outcome.history else None
    if curves:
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
