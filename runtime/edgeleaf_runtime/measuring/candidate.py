"""A model that a worker can measure."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from edgeleaf_runtime.engines import Run
from edgeleaf_runtime.errors import EdgeleafError, last_line
from edgeleaf_runtime.manifest import Manifest, Resize
from edgeleaf_runtime.measuring.measurements import Role
from edgeleaf_runtime.photo import Pixels


@dataclass(frozen=True)
class Loaded:
    run: Run
    placement: Callable[[], str]  # asked apart from the load, which is timed


@dataclass(frozen=True)
class Candidate:
    engine: str
    role: Role
    manifest: Manifest
    load: Callable[[int, int], Loaded]  # for a thread count and a batch size
    throughput_at: tuple[tuple[int, int], ...]  # the thread counts and batch sizes to try

    @property
    def precision(self) -> str:
        return precision_of(self.role, self.manifest)

    @property
    def size(self) -> Resize:
        return self.manifest.input if self.role == "package" else self.manifest.reference_input

    def pixels(self, batch: int = 1) -> Pixels:
        return noise((batch, self.size.height, self.size.width, 3))

    def started(self, threads: int, batch: int = 1) -> Loaded:
        """Loaded and run once, since a user's own reference may load on an engine and then fail on it."""
        try:
            loaded = self.load(threads, batch)
            loaded.run(self.pixels(batch))
        except EdgeleafError:
            raise
        except Exception as error:  # the engines share no error class
            raise EdgeleafError(f"It did not run: {last_line(error)}.") from error
        return loaded


def precision_of(role: Role, manifest: Manifest) -> str:
    return {"reference": "float32", "float16": "float16", "package": manifest.precision}[role]


def noise(shape: tuple[int, ...]) -> Pixels:
    return np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)
