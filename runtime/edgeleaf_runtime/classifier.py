"""From a photo to a label."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from queue import SimpleQueue
from typing import overload

from edgeleaf_runtime import engines
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import damaged
from edgeleaf_runtime.package import Package
from edgeleaf_runtime.parallel import in_order, usable_cores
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
    Threads may share one Classifier.
    """

    def __init__(self, package: str | os.PathLike[str], engine: str | None = None, threads: int = 1) -> None:
        self.package = Package(package)
        manifest = self.package.manifest
        reference = engine == "reference"
        self.engine = engines.best_engine(self.package, reference) if reference or not engine else engine
        self.labels = manifest.labels
        self.input = manifest.reference_input if reference else manifest.input
        self._load = engines.loader(self.package, self.engine, threads, reference)
        # An engine serves one caller at a time, so callers that overlap each get a copy, up to one a core.
        self._most_copies = max(1, usable_cores() // threads)
        self._idle: SimpleQueue[engines.Run] = SimpleQueue()
        self._idle.put(self._load())
        self._copies = 1
        self._borrowing = threading.Lock()

    def predict(self, photo: PhotoLike) -> Prediction:
        """Classify a path, bytes, a Pillow image or a uint8 RGB array."""
        batch = prepare(photo, self.input)[None]
        run = self._borrow()
        try:
            values = run(batch).tolist()
        except Exception as error:  # the engines share no error class
            cause = f"its model does not run on a {self.input.width}x{self.input.height} photo"
            raise damaged(str(self.package.path), cause) from error
        finally:
            self._idle.put(run)
        if len(values) != len(self.labels):
            raise damaged(str(self.package.path), f"{len(self.labels)} labels for {len(values)} classes")
        confidence = max(values)
        label = self.labels[values.index(confidence)]
        return Prediction(label, confidence, dict(zip(self.labels, values)), confidence < UNSURE_BELOW)

    @overload
    def predict_many(self, photos: Iterable[PhotoLike]) -> Iterator[Prediction]: ...

    @overload
    def predict_many(
        self, photos: Iterable[PhotoLike], *, return_errors: bool
    ) -> Iterator[Prediction | InputError]: ...

    def predict_many(
        self, photos: Iterable[PhotoLike], *, return_errors: bool = False
    ) -> Iterator[Prediction | InputError]:
        """Classify photos on every core, in order, reading only a few ahead.

        With `return_errors`, an unreadable photo yields its error instead of ending the run.
        """
        if isinstance(photos, (str, bytes, os.PathLike)):
            raise InputError("predict_many takes a list of photos. For one photo, call predict.")
        for answer in in_order(self._answer, photos, usable_cores()):
            if isinstance(answer, InputError) and not return_errors:
                raise answer
            yield answer

    def _answer(self, photo: PhotoLike) -> Prediction | InputError:
        try:
            return self.predict(photo)
        except InputError as error:
            return error

    def _borrow(self) -> engines.Run:
        with self._borrowing:
            if self._idle.empty() and self._copies < self._most_copies:
                run = self._load()
                self._copies += 1
                return run
            return self._idle.get()
