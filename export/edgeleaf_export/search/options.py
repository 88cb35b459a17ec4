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
    max_ms: float | None = None
    sparsity: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        limits = [limit for limit in (self.min_speedup, self.max_mb, self.max_ms) if limit is not None]
        if self.prune not in ("auto", "off") and not (isinstance(self.prune, float) and 0 < self.prune < 1):
            raise InputError(
                f"--prune is auto, off or a share between 0 and 1, such as 0.8, not {self.prune}."
            )
        if not 0 <= self.max_drop <= 100:
            raise InputError(f"--max-drop is 0 to 100 percentage points, not {self.max_drop}.")
        if not self.formats or set(self.formats) - set(FORMATS):
            raise InputError(f"--format takes {', '.join(FORMATS)}, not {','.join(self.formats)!r}.")
        if self.effort not in EFFORTS:
            raise InputError(f"--effort is one of {', '.join(EFFORTS)}, not {self.effort!r}.")
        if not all(0 < limit < float("inf") for limit in limits):
            raise InputError("--min-speedup, --max-mb and --max-ms must be numbers above 0.")
        if limits and (self.prune, self.precision) != ("auto", "int8"):
            raise InputError(
                "--min-speedup, --max-mb and --max-ms steer the search: give --int8, and leave out --prune."
            )
        if not 0 <= self.sparsity < 1:
            raise InputError(f"--sparsity is a share from 0 to under 1, such as 0.5, not {self.sparsity}.")
        if self.seed < 0:
            raise InputError(f"--seed must be 0 or more, not {self.seed}.")

    @property
    def has_goal(self) -> bool:
        """Whether a ratio or a limit says how far to go, in place of the budget."""
        return isinstance(self.prune, float) or bool(self.min_speedup or self.max_mb or self.max_ms)

    @property
    def may_stay_whole(self) -> bool:
        """Whether the unpruned model is an answer to this request."""
        return not (self.has_goal or self.sparsity)
