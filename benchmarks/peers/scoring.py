"""Stage 2: a row's answers to the val and test photos, on its real engines."""

import sys
import zlib
from functools import partial

import numpy as np

from benchmarks.peers.cases import AVX2, LITERT, REFERENCE
from benchmarks.peers.isa import held_to_avx2
from benchmarks.peers.work import Record, Work, pixels, read, write
from edgeleaf_export import Array
from edgeleaf_runtime.package import Package

REFERENCE_ENGINE = LITERT[0]  # float32 answers alike on every engine


def answers(work: Work, engine: str, photos: Array) -> Array:
    """The class that the row gives each photo, numbered as the photo set numbers them."""
    labels = Package(work.out).manifest.labels if work.is_package else work.photos.classes
    numbers = np.array([work.photos.classes.index(label) for label in labels])
    run = work.load(engine)
    return numbers[[run(photo[None]).argmax() for photo in photos]]


def score(work: Work) -> None:
    for engine in [REFERENCE_ENGINE] if work.row.name == REFERENCE.name else work.row.engines:
        path = work.folder / f"score-{engine}.json"
        if not path.exists():
            print(f"scoring {work} on {engine}", file=sys.stderr)
            expected = None if work.row.name == REFERENCE.name else _reference_answers(work)
            job = partial(_held_out_answers, work, engine)
            given = held_to_avx2(job) if engine == AVX2 else job()
            figures = _figures(work, given, given if expected is None else expected)
            write(path, {**figures, **_sizes(work, engine), "answers": given.tolist()})


def _held_out_answers(work: Work, engine: str) -> Array:
    return answers(work, engine, pixels(work.photos.val + work.photos.test, work.input))


def _reference_answers(work: Work) -> Array:
    reference = work.beside(REFERENCE.name)
    score(reference)
    return np.array(read(reference.folder / f"score-{REFERENCE_ENGINE}.json")["answers"])


def _figures(work: Work, given: Array, expected: Array) -> Record:
    truth, val = work.truth(work.photos.val + work.photos.test), len(work.photos.val)
    splits = {"val": slice(val), "test": slice(val, None), "both": slice(None)}
    return {name: compare(given[part], expected[part], truth[part]) for name, part in splits.items()}


def compare(given: Array, expected: Array, truth: Array) -> Record:
    """Percentages, with the drop in points."""
    accuracy, reference = (100 * float((each == truth).mean()) for each in (given, expected))
    return {
        "photos": len(truth),
        "accuracy": round(accuracy, 3),
        "drop": round(reference - accuracy, 3),
        "agreement": round(100 * float((given == expected).mean()), 3),
    }


def _sizes(work: Work, engine: str) -> Record:
    whole = b"".join(work.files(engine))
    return {"bytes": len(whole), "zipped_bytes": len(zlib.compress(whole)), "input_px": work.input.height}
