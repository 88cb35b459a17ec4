"""LIME (Ribeiro et al., 2016): hide segments of the photo at random, and fit a linear model to the scores."""

from dataclasses import replace

import numpy as np
from PIL import Image
from skimage.segmentation import slic
from sklearn.linear_model import Ridge

from edgeleaf.evaluation.subjects import Subject
from edgeleaf_export import Array
from edgeleaf_runtime.parallel import in_order, usable_cores
from edgeleaf_runtime.photo import prepare

SEGMENTS = 50
KERNEL_WIDTH = 0.25  # of the cosine distance from the whole photo
RIDGE_PENALTY = 1.0


def segment(frame: Array) -> Array:
    """Each pixel's segment, numbered from 0."""
    segments: Array = slic(frame, n_segments=SEGMENTS, compactness=20, sigma=1, start_label=0)
    return segments


def lime(subject: Subject, photo: bytes, segments: Array, label: int, samples: int, seed: int) -> Array:
    """What showing each pixel's segment adds to the log-odds of the class."""
    canvas, places = _canvas(subject, photo, segments)
    blank = np.full_like(canvas, np.rint(canvas.mean((0, 1))))  # a segment's own mean would keep its colour
    shown = np.random.default_rng(seed).random((samples, segments.max() + 1)) < 0.5
    shown[0] = True

    def log_odds(row: Array) -> float:
        # A sure model's probability stays at 1, whatever is hidden; its odds still move.
        answer = subject.answer(np.where(row[places][..., None], canvas, blank)).probabilities
        own, others = np.maximum([answer[label], np.delete(answer, label).sum()], np.finfo(np.float32).tiny)
        return float(np.log(own / others))

    odds = np.array(list(in_order(log_odds, list(shown), usable_cores())))
    weights = np.exp(-0.5 * ((1 - np.sqrt(shown.mean(1))) / KERNEL_WIDTH) ** 2)
    heat: Array = Ridge(RIDGE_PENALTY).fit(shown.astype(float), odds - odds[0], weights).coef_[segments]
    return heat


def _canvas(subject: Subject, photo: bytes, segments: Array) -> tuple[Array, Array]:
    """Pixels that are still to be cropped and enhanced, as the subject will do, and each one's segment."""
    size = subject.input
    rows, columns = (round(side * (1 / size.share - 1) / 2) for side in (size.height, size.width))
    wider = replace(
        size, height=size.height + 2 * rows, width=size.width + 2 * columns, share=1.0, threshold=None
    )
    places = Image.fromarray(segments.astype(np.int32)).resize(
        (size.width, size.height), Image.Resampling.NEAREST
    )
    return prepare(photo, wider), np.pad(np.asarray(places), [(rows, rows), (columns, columns)], "edge")
