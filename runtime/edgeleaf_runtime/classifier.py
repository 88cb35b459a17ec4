"""From a photo to a label."""

from __future__ import annotations

import os
import threading
from dataclasses import dataclass

from edgeleaf_runtime import engines
from edgeleaf_runtime.manifest import damaged
from edgeleaf_runtime.package import Package
from edgeleaf_runtime.photo import PhotoLike, prepare

UNSURE_BELOW = 0.5  # the top class is then less likely than the others together


@dataclass(frozen=True)
class Prediction:
    label: str
    confidence: float
    probabilities: dict[str, float]
    unsure: bool


class Classifier:
    """A package (a folder, its zip, or a lone .tflite) on an engine.

    With no `engine` it takes the best one installed. "reference" runs the full-precision model.
    """

    def __init__(self, package: str | os.PathLike[str], engine: str | None = None, threads: int = 1) -> None:
        self.package = Package(package)
        manifest = self.package.manifest
        reference = engine == "reference"
        self.engine = engines.best_engine(self.package, reference) if reference or not engine else engine
        self.labels = manifest.labels
        self.input = manifest.reference_input if reference else manifest.input
        self._run = engines.load(self.package, self.engine, threads, reference)
        self._lock = threading.Lock()

    def predict(self, photo: PhotoLike) -> Prediction:
        """Classify a path, bytes, a Pillow image or a uint8 RGB array."""
        batch = prepare(photo, self.input)[None]
        with self._lock:
            values = self._run(batch).tolist()
        if len(values) != len(self.labels):
            raise damaged(str(self.package.path), f"{len(self.labels)} labels for {len(values)} classes")
        confidence = max(values)
        label = self.labels[values.index(confidence)]
        return Prediction(label, confidence, dict(zip(self.labels, values)), confidence < UNSURE_BELOW)
