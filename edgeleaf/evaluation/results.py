"""What an evaluation found, which is also its JSON."""

from dataclasses import dataclass
from pathlib import Path

from edgeleaf.evaluation.metrics import Scores
from edgeleaf_export.validation.statistics import Drop

EVALUATION_FORMAT = 1


@dataclass(frozen=True)
class Mistake:
    photo: str
    truth: str
    answer: str
    confidence: float  # in the wrong answer, 0 to 1


@dataclass(frozen=True)
class Evaluated:
    model: str
    runs_as: str
    scores: Scores
    drop: Drop | None  # from the first model's accuracy
    unsure: float | None  # percent of the photos, for a package
    seconds_per_epoch: float | None
    seconds_per_photo: float  # the median, from a file's bytes to the answer on one thread
    mistakes: list[Mistake]  # the most confident first


@dataclass(frozen=True)
class Evaluation:
    data: str  # which photos
    photos: int
    models: list[Evaluated]
    notes: list[str]
    folder: Path | None  # of the pictures, the page and the CSV
    evaluation_format: int = EVALUATION_FORMAT
    source: str = ""  # the digest of the models and the photos
