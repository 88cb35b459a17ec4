"""A model or a package behind one call: a photo in, probabilities out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edgeleaf.evaluation.inspection.kind import is_package
from edgeleaf.models.argument import check_model
from edgeleaf.models.names import NAMES
from edgeleaf.photos import PhotoSet
from edgeleaf.photos.fingerprints import full_provenance
from edgeleaf_export import Array, Graph, start_keras
from edgeleaf_export.frontends import PreprocessingOverrides
from edgeleaf_export.validation.statistics import softmax
from edgeleaf_runtime import Classifier, InputError
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.photo import PhotoLike, prepare


class Answer(NamedTuple):
    probabilities: Array
    reason: str | None = None  # why a package is unsure


@dataclass(frozen=True)
class Subject:
    labels: tuple[str, ...]
    input: Resize
    runs_as: str
    provenance: Mapping[str, Any]
    seconds_per_epoch: float | None
    answer: Callable[[PhotoLike], Answer]  # threads may share it
    rejects: bool = False  # only a package can be unsure
    graph: Graph | None = None  # for gradients, if the model compiles
    notes: Sequence[str] = ()


def names_package(model: str) -> bool:
    return model not in NAMES and is_package(Path(model))


def check_subjects(names: Sequence[str], labels: object, overrides: PreprocessingOverrides) -> None:
    """All that can be refused before a model takes its seconds to load."""
    for name in names:
        if name not in NAMES and not Path(name).exists():
            raise InputError(
                f"No model or package at {name}. Check the path, or give one of {', '.join(NAMES)}."
            )
        if not names_package(name):
            check_model(name, overrides)
    if all(map(names_package, names)) and (labels is not None or overrides != PreprocessingOverrides()):
        raise InputError(
            "A package has its own labels and preprocessing. Leave out the options that set them."
        )


def package_subject(path: str | Path, engine: str | None) -> Subject:
    classifier = Classifier(path, engine)
    manifest = classifier.package.manifest

    def answer(photo: PhotoLike) -> Answer:
        found = classifier.predict(photo)
        return Answer(np.array([found.probabilities[label] for label in manifest.labels]), found.reason)

    runs_as = f"{'float32 reference' if engine == 'reference' else manifest.precision} on {classifier.engine}"
    epoch = manifest.provenance.get("source", {}).get("seconds_per_epoch")
    provenance = full_provenance(classifier.package)
    return Subject(manifest.labels, classifier.input, runs_as, provenance, epoch, answer, rejects=True)


def model_subject(
    model: str, photos: PhotoSet | None, labels: tuple[str, ...] | None, overrides: PreprocessingOverrides
) -> Subject:
    start_keras()
    from edgeleaf.models.source import open_source
    from edgeleaf_export import graph_of

    notes: list[str] = []
    source = open_source(model, photos, labels, overrides, notes, checked=False)
    teacher, provenance = source.teacher, source.card.provenance
    logits = teacher.logits  # loaded now, not while it is timed

    def answer(photo: PhotoLike) -> Answer:
        return Answer(softmax(logits(prepare(photo, teacher.input)[None])[0].astype(np.float64)))

    about = teacher.labels, teacher.input, "float32 on onnxruntime", provenance
    return Subject(*about, provenance.get("seconds_per_epoch"), answer, graph=graph_of(teacher), notes=notes)
