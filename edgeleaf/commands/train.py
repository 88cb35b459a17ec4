"""edgeleaf train"""

from dataclasses import dataclass
from pathlib import Path

from edgeleaf.commands.paths import StrPath
from edgeleaf.framework import start_keras
from edgeleaf.photos import open_photos
from edgeleaf_runtime.errors import InputError


@dataclass(frozen=True)
class Training:
    path: Path
    labels: tuple[str, ...]
    train_photos: int
    val_photos: int
    val_accuracy: float  # percent
    licence: str


def train(model: str, data: StrPath, out: StrPath | None = None) -> Training:
    """Train a softmax head on the named model's frozen backbone, and write MODEL.keras or `out`."""
    path = Path(out or f"{model}.keras")
    if path.suffix != ".keras" or path.is_dir():
        raise InputError(f"--out must name a file that ends in .keras, not {path}.")
    photos = open_photos(data)
    start_keras()
    from edgeleaf.training.head import train_head

    trained = train_head(model, photos)
    trained.save(path)
    card = trained.card
    return Training(
        path, card.labels, len(photos.train), len(photos.val), card.provenance["val_accuracy"], card.licence
    )
