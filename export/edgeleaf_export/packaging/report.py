"""What an export found: report.json, as types. Accuracies are percent, and drops percentage points."""

from dataclasses import dataclass, field

from edgeleaf_export.validation.gate import Judgement
from edgeleaf_export.validation.statistics import Drop


@dataclass(frozen=True)
class Score:
    """Counted on test or field photos, beside the reference."""

    photos: int
    reference_accuracy: float
    accuracy: float
    agreement: float
    drop: Drop


@dataclass(frozen=True)
class Trust:
    """How far the answers on one set of real leaves can be trusted."""

    photos: int
    accuracy: float
    unsure: float  # the share turned away
    reasons: dict[str, int]  # photos turned away for each
    sure_accuracy: float | None  # on the rest
    called_healthy: float | None  # the share of diseased leaves that get a sure "healthy"
    calibration_error: float  # expected, 0 to 1


@dataclass(frozen=True)
class EngineResult:
    engine: str
    gate: Judgement
    test: Score | None
    reference_ms: float | None  # None where the engine cannot run the reference
    ms: float
    field: Score | None = None


@dataclass(frozen=True)
class Profile:
    """One model on LiteRT: a stage on the way to the package, or a candidate for it."""

    name: str
    side: int  # of its input, in pixels
    mb: float
    multiply_adds: int
    ms: float
    accuracy: float | None  # on validation photos
    gate: Judgement | None = None  # candidates have one


@dataclass(frozen=True)
class Report:
    name: str
    inside: str  # what the package holds, in words
    precision: str
    verdict: str
    judged_files: dict[str, str] = field(default_factory=dict, kw_only=True)  # the SHA-256 of each
    max_drop: float
    measured: bool  # whether the gate had labelled photos
    recorded: str | None  # where the test scores come from, if not from this export
    mb: float
    zipped_mb: float
    reference_mb: float
    engines: list[EngineResult]
    classes: dict[str, Score]  # on the first engine
    trust: dict[str, Trust]  # for "test" and "field" photos, on the first engine
    float_layers: list[str]
    stages: list[Profile]
    candidates: list[Profile]
    chosen: str  # the name of the candidate that is in the package
    licence: str
    notes: list[str]
