"""job.json: what a device is asked to measure. Its paths are relative to the folder that holds it."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass

JOB = "job.json"
# After a large model's turn, a small one takes about ten runs to win back the processor's caches.
SETTLE_SECONDS = 0.02


@dataclass(frozen=True)
class Protocol:
    """How every device times a reference beside a package, one engine at a time.

    1. Load both on `threads` threads, and run each `warmup_runs` times on fixed random pixels.
    2. They take turns: untimed runs for `settle_seconds`, at least one, then `turn_runs` timed ones.
       Stop after the round in which each has `runs` samples and `seconds` have passed. No sample is dropped.
    3. Each answers the job's samples (the package only) and photos, timing decode, resize and inference.
    4. Each runs for `throughput_seconds` on 1, 2, 4... threads, up to the device's cores.
    5. The first engine's package runs for `sustained_seconds`, counted in windows of `window_seconds`.
    """

    threads: int = 1
    warmup_runs: int = 10
    turn_runs: int = 10
    runs: int = 200
    seconds: float = 3.0
    throughput_seconds: float = 0.3
    sustained_seconds: float = 0.0
    window_seconds: float = 5.0
    settle_seconds: float = 0.0


@dataclass(frozen=True)
class Job:
    """Paths are ASCII and made from the content's hash, so a device that holds one need not get it again."""

    package: str  # a package folder, which may lack reference/; or a lone .tflite
    photos: list[str]  # as the user has them, still encoded; a path can repeat
    samples: str | None  # raw uint8 [n, H, W, 3] at the package's input size
    probes: dict[str, str]  # name -> a tiny .tflite, timed on LiteRT with one thread
    engines: list[str]  # empty: the device's own choice
    protocol: Protocol

    @property
    def inputs(self) -> list[str]:
        """The files that it names, but for the package."""
        return sorted({*self.photos, *self.probes.values(), *filter(None, [self.samples])})

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Job:
        raw = json.loads(text)
        return cls(**{**raw, "protocol": Protocol(**raw["protocol"])})
