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
from edgeleaf.training.checks import check_trainable, checked_options
from edgeleaf.training.crops import find_crops
from edgeleaf.training.history import Check, draw_curves
from edgeleaf_export import start_keras
from edgeleaf_export.files import whole_file
from edgeleaf_runtime.errors import InputError

log = logging.getLogger(__name__)
CURVES = ".curves.png"
FIGURES = ("train_photos", "val_photos", "val_accuracy", "seconds_per_epoch")  # copied from the provenance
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
    checked_options(model, options)
    path = Path(out or (model if per_crop else f"{model}.keras"))
    if not per_crop:
        if path.suffix != ".keras":
            raise InputError(f"--out must name a file that ends in .keras, not {path}.")
        with claim(path, set(), given=bool(out)) as place:
            return _train_all(model, options, [(_opened(Path(data)), place)])[0]
    if out and (path.suffix == ".keras" or path.is_file()):
        raise InputError(f"With --per-crop, --out must name a folder, not {path}.")
    crops, skipped = find_crops(Path(data).expanduser())
    with ExitStack() as claims:
        folder = path if out else claims.enter_context(claim(path, set(), given=False, folder=True))()
        # Every crop is checked before the first one trains.
        places = [claims.enter_context(claim(folder / f"{c.name}.keras", set(), given=True)) for c in crops]
        done = _train_all(model, options, list(zip(map(_opened, crops), places, strict=True)))
    return Crops({crop.name: each for crop, each in zip(crops, done, strict=True)}, tuple(skipped))


def _opened(data: Path) -> PhotoSet:
    photos = open_photos(data)
    check_trainable(photos)
    return photos


def _train_all(model: str, options: dict[str, Any], jobs: list[Job]) -> list[Training]:
    """The models appear together at the end, so that a run that stops can resume under the same names."""
    start_keras()
    from edgeleaf.training.head import train_model
    from edgeleaf.training.plan import make_plan

    checkpoints: list[Path] = []
    plan, models, done = make_plan(model, **options), [], []
    for number, (photos, place) in enumerate(jobs, 1):
        if len(jobs) > 1:
            log.info("Crop %d of %d: %r", number, len(jobs), place().stem)
        models.append(train_model(plan, photos, finished=checkpoints.append))
    with ExitStack() as files:
        for (photos, place), trained in zip(jobs, models, strict=True):
            path, source = place(), digest(repr(plan), photos_digest(photos.train, photos.val))
            trained.save(files.enter_context(whole_file(path)))
            curves = files.enter_context(claim(path.with_suffix(CURVES), {source}, given=False))()
            files.enter_context(whole_file(curves)).write_bytes(draw_curves(trained.history, model, source))
            card = trained.card
            figures = {name: card.provenance[name] for name in FIGURES}
            done.append(
                Training(
                    path, card.labels, licence=card.licence, curves=curves, history=trained.history, **figures
                )
            )
    for checkpoint in checkpoints:
        checkpoint.unlink(missing_ok=True)
    return done
