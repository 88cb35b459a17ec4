"""A model or a package behind one call: a photo in, probabilities out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from edgeleaf.evaluation.inspection.kind import is_package
from edgeleaf.models.argument import check_model
from edgeleaf.models.names import NAMES
from edgeleaf.models.own.naming import model_name
from edgeleaf.photos import PhotoSet
from edgeleaf.photos.fingerprints import full_provenance
from edgeleaf_export import Array, Graph, start_keras
from edgeleaf_export.frontends.preprocessing.overrides import PreprocessingOverrides
from edgeleaf_runtime import Classifier, InputError
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.photo import PhotoLike, prepare

if TYPE_CHECKING:
    from edgeleaf_export import Teacher


@dataclass(frozen=True)
class Answer:
    probabilities: Array
    unsure: bool | None = None  # only a package can be
    reason: str | None = None


@dataclass(frozen=True)
class Subject:
    labels: tuple[str, ...]
    input: Resize
    runs_as: str
    provenance: Mapping[str, Any]
    seconds_per_epoch: float | None
    answer: Callable[[PhotoLike], Answer]  # threads may share it
    graph: Graph | None = None  # a model's
    notes: tuple[str, ...] = ()


def check_subject(model: str, stated: PreprocessingOverrides) -> None:
    if model not in NAMES and not Path(model).exists():
        raise InputError(
            f"No model or package at {model}. Check the path, or give one of {', '.join(NAMES)}."
        )
    if not names_package(model):
        check_model(model, stated)


def names_package(model: str) -> bool:
    return model not in NAMES and is_package(Path(model))


def refuse_model_options(labels: object, stated: PreprocessingOverrides) -> None:
    if labels is not None or stated != PreprocessingOverrides():
        raise InputError(
            "A package has its own labels and preprocessing. Leave out the options that set them."
        )


def short_name(model: str) -> str:
    """For naming outputs."""
    return model if model in NAMES else model_name(Path(model))


def package_subject(path: str | Path, engine: str | None) -> Subject:
    classifier = Classifier(path, engine)
    manifest = classifier.package.manifest

    def answer(photo: PhotoLike) -> Answer:
        found = classifier.predict(photo)
        return Answer(
            np.array([found.probabilities[label] for label in manifest.labels]), found.unsure, found.reason
        )

    runs_as = f"{'float32 reference' if engine == 'reference' else manifest.precision} on {classifier.engine}"
    epoch = manifest.provenance.get("source", {}).get("seconds_per_epoch")
    provenance = full_provenance(classifier.package)
    return Subject(manifest.labels, classifier.input, runs_as, provenance, epoch, answer)


def model_subject(
    model: str, photos: PhotoSet | None, labels: tuple[str, ...] | None, stated: PreprocessingOverrides
) -> Subject:
    start_keras()
    from edgeleaf.models.source import open_source

    notes: list[str] = []
    source = open_source(model, photos, labels, stated, notes, checked=False)
    return replace(teacher_subject(source.teacher, source.card.provenance), notes=tuple(notes))


def teacher_subject(teacher: "Teacher", provenance: Mapping[str, Any]) -> Subject:
    from edgeleaf_export.execution.teacher import graph_of
    from edgeleaf_export.validation.statistics import softmax

    run, size = teacher.logits, teacher.input

    def answer(photo: PhotoLike) -> Answer:
        return Answer(softmax(run(prepare(photo, size)[None])[0].astype(np.float64)))

    epoch, graph = provenance.get("seconds_per_epoch"), graph_of(teacher)
    return Subject(teacher.labels, size, "float32 on onnxruntime", provenance, epoch, answer, graph)
