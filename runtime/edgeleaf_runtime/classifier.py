"""From a photo to a label."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import overload

from edgeleaf_runtime import engines
from edgeleaf_runtime.answers import Prediction, answer, combine, fault_in
from edgeleaf_runtime.errors import EdgeleafError, InputError
from edgeleaf_runtime.manifest import Resize, damaged
from edgeleaf_runtime.package import Package
from edgeleaf_runtime.parallel import in_order, usable_cores
from edgeleaf_runtime.photo import PhotoLike, prepare
from edgeleaf_runtime.pool import Pool


class Classifier:
    """A package (a folder, its zip, or a lone .tflite) on an engine.

    With no `engine` it takes the best one installed. "reference" runs the full-precision model.
    Threads may share one Classifier, and a forked process may go on using it.
    """

    def __init__(self, package: str | os.PathLike[str], engine: str | None = None, threads: int = 1) -> None:
        self.package = Package(package)
        manifest = self.package.manifest
        reference = engine == "reference"
        self.engine = engines.best_engine(self.package, reference) if reference or not engine else engine
        self.labels = manifest.labels
        self.input = manifest.reference_input if reference else manifest.input
        self._limits = manifest.unsure
        # The thresholds hold at the package's input size, which the reference's may exceed.
        self._judged_at = Resize(manifest.input.height, manifest.input.width) if reference else None
        load = engines.loader(self.package, self.engine, threads, reference)
        self._pool = Pool(load, max(1, usable_cores() // threads))

    def predict(self, photo: PhotoLike) -> Prediction:
        """Classify a path, bytes, an open file, a Pillow image or a uint8 RGB array."""
        pixels = prepare(photo, self.input)
        try:
            outputs = self._pool.run(pixels[None])
        except EdgeleafError:
            raise
        except Exception as error:  # the engines share no error class
            cause = f"its model does not run on a {self.input.width}x{self.input.height} photo"
            raise damaged(str(self.package.path), cause) from error
        (values,) = outputs[0].tolist()
        if len(values) != len(self.labels):
            raise damaged(str(self.package.path), f"{len(self.labels)} labels for {len(values)} classes")
        familiarity = outputs[1].item() if len(outputs) > 1 else None
        if self._judged_at:
            pixels = prepare(pixels, self._judged_at)
        fault = fault_in(pixels, familiarity, self._limits)
        return answer(self.labels, values, familiarity, fault, self._limits)

    def predict_together(self, photos: Iterable[PhotoLike]) -> Prediction:
        """One answer for several photos of one plant.

        Photos that cannot be trusted are left out and counted. No leaf that may be diseased is outvoted.
        """
        leaves = list(self.predict_many(photos))
        if not leaves:
            raise InputError("predict_together was given no photos. Give at least one.")
        return combine(leaves, self._limits)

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
        one = isinstance(photos, (str, bytes, os.PathLike)) or hasattr(photos, "read")
        if one or not isinstance(photos, Iterable):
            raise InputError("Give a list of photos here. For one photo, call predict.")
        for found in in_order(self._answer, photos, usable_cores()):
            if isinstance(found, InputError) and not return_errors:
                raise found
            yield found

    def _answer(self, photo: PhotoLike) -> Prediction | InputError:
        try:
            return self.predict(photo)
        except InputError as error:
            return error
