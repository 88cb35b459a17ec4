"""What an export is asked for."""

from dataclasses import dataclass
from typing import Literal

from edgeleaf_runtime.errors import InputError

FORMATS = {"tflite": "litert", "openvino": "openvino", "onnx": "onnxruntime"}  # and the engine of each


@dataclass(frozen=True)
class Effort:
    finalists: int
    training: float  # for each finalist: photos seen, times the model's predicted int8 milliseconds
    photos: int  # the most that recovery draws from


EFFORTS = {
    "quick": Effort(finalists=2, training=2_000, photos=1024),
    "normal": Effort(finalists=3, training=7_000, photos=4096),
    "thorough": Effort(finalists=5, training=30_000, photos=8192),
}


@dataclass(frozen=True)
class Options:
    precision: str = "int8"  # or float16 or float32
    prune: Literal["auto", "off"] | float = "off"  # a number is the share of multiply-adds to remove
    max_drop: float = 1.0
    formats: tuple[str, ...] = tuple(FORMATS)
    effort: str = "normal"
    min_speedup: float | None = None
    max_mb: float | None = None
    sparsity: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        limits = [limit for limit in (self.min_speedup, self.max_mb) if limit is not None]
        ratio = isinstance(self.prune, float) and 0 < self.prune < 1
        checks = [
            (ratio or self.prune in ("auto", "off"), f"--prune is auto, off or a share between 0 and 1, such as 0.8, not {self.prune}."),
            (0 <= self.max_drop <= 100, f"--max-drop is 0 to 100 percentage points, not {self.max_drop}."),
            (self.formats and set(self.formats) <= set(FORMATS), f"--format takes {', '.join(FORMATS)}, not {','.join(self.formats)!r}."),
            (self.effort in EFFORTS, f"--effort is one of {', '.join(EFFORTS)}, not {self.effort!r}."),
            (all(limit > 0 for limit in limits), "--min-speedup and --max-mb must be above 0."),
            (not limits or (self.prune == "auto" and self.precision == "int8"), "--min-speedup and --max-mb steer the int8 search: give --int8 and --data, and leave out --prune."),
            (0 <= self.sparsity < 1, f"--sparsity is a share from 0 to under 1, such as 0.5, not {self.sparsity}."),
            (self.seed >= 0, f"--seed must be 0 or more, not {self.seed}."),
        ]  # fmt: skip
        for holds, message in checks:
            if not holds:
                raise InputError(message)

    @property
    def may_stay_whole(self) -> bool:
        """Whether the unpruned model is an answer to this request."""
        return self.prune in ("auto", "off") and not (self.min_speedup or self.max_mb or self.sparsity)
