"""Stage 3: a package and its reference on degraded test photos, kind by kind."""

import hashlib
import io
import sys
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from benchmarks.peers.cases import REFERENCE
from benchmarks.peers.scoring import REFERENCE_ENGINE, answers, compare
from benchmarks.peers.unseen import UNSEEN
from benchmarks.peers.work import Work, evenly, read, write
from edgeleaf.photos import Photo
from edgeleaf_export import Array
from edgeleaf_export.data.augmentations import FIELD
from edgeleaf_export.files import whole_file
from edgeleaf_runtime.photo import prepare

PHOTOS = 272  # half of mango's test split
KINDS = FIELD | UNSEEN


def score_degraded(work: Work) -> None:
    """On the reference's own row, only prepare the photos and its answers, which every package then uses."""
    if shared := FIELD.keys() & UNSEEN.keys():
        sys.exit(f"edgeleaf now trains on {', '.join(shared)}. Replace that in benchmarks/peers/unseen.py.")
    photos, reference = evenly(work.photos.test, PHOTOS), work.beside(REFERENCE.name)
    figures = {}
    for kind in KINDS:
        degraded = _stored(reference, photos, kind)
        given, expected = _answers(work, degraded), _answers(reference, degraded)
        figures[kind] = compare(given, expected, work.truth(photos)) | {"trained_on": kind in FIELD}
    if work != reference:
        write(work.folder / "degraded.json", figures)


def _degrade(photos: Sequence[Photo], kind: str) -> Iterable[Array]:
    for number, photo in enumerate(photos):
        image = ImageOps.exif_transpose(Image.open(io.BytesIO(photo.read()))).convert("RGB")
        yield np.asarray(KINDS[kind](image, np.random.default_rng([zlib.crc32(kind.encode()), number])))


def _stored(reference: Work, photos: Sequence[Photo], kind: str) -> Path:
    # Named by a sample of the result, so that a change to the degradation makes the photos again.
    sample = hashlib.sha256(b"".join(each.tobytes() for each in _degrade(photos[:8], kind))).hexdigest()
    path = reference.folder / "degraded" / f"{kind}-{sample[:12]}.npz"
    if not path.exists():
        with whole_file(path) as draft:
            np.savez(draft, *_degrade(photos, kind))
    return path


def _answers(work: Work, degraded: Path) -> Array:
    path = work.folder / "degraded" / f"{degraded.stem}.json"
    if not path.exists():
        print(f"scoring {work} on {degraded.stem}", file=sys.stderr)
        size = work.input
        with np.load(degraded) as stored:
            photos = np.stack([prepare(photo, size) for photo in stored.values()])
        write(path, {"answers": answers(work, REFERENCE_ENGINE, photos).tolist()})
    return np.array(read(path)["answers"])
