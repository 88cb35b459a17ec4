"""Open the model that a command names."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edgeleaf.models import builtin
from edgeleaf.models.argument import has_card
from edgeleaf.models.catalogue import MODELS, backbone_named, with_head
from edgeleaf.models.names import BUILT_IN, TEACHERS
from edgeleaf.models.own.opening import open_own
from edgeleaf.models.trained import Card, Trained
from edgeleaf.photos import PhotoSet, match_labels
from edgeleaf.photos.fingerprints import FINGERPRINTS, train_fingerprints
from edgeleaf.photos.samples import samples_of
from edgeleaf.training.head import train_head
from edgeleaf_export import Graph, GraphTeacher, Source, Teacher
from edgeleaf_export.data import draw_leaves
from edgeleaf_export.frontends import PreprocessingOverrides, check_reference, import_keras, suits, wrap_keras
from edgeleaf_export.wording import some
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.photo import prepare

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Opened:
    teacher: Teacher
    card: Card


def open_source(
    model: str,
    photos: PhotoSet | None,
    labels: tuple[str, ...] | None,
    overrides: PreprocessingOverrides,
    notes: list[str],
    checked: bool = True,
) -> Opened:
    """`checked` refuses a model that is too poor on the photos to export. Scoring one needs no such check.

    It also refuses one that does not compile, unless there are photos on which it can teach a student.
    """
    if model not in MODELS and not has_card(Path(model)):
        source = Opened(*open_own(Path(model), photos, labels, overrides, notes, checked and not photos))
    else:
        overrides.refuse_for(model)
        if model in MODELS:
            source = _named(model, photos, labels, notes, checked)
        else:
            source = _imported(_relabelled(Trained.load(Path(model)), labels))
    if checked and photos:
        train, val = (
            samples_of(each, photos.classes, source.card.labels) for each in (photos.train, photos.val)
        )
        check_reference(source.teacher, train, val)
    if photos and model not in MODELS and FINGERPRINTS not in source.card.provenance:
        notes.append(
            "If the model was trained on these validation or test photos, its accuracy here is too high."
        )
    return source


def _named(
    model: str, photos: PhotoSet | None, labels: tuple[str, ...] | None, notes: list[str], checked: bool
) -> Opened:
    why = "are new to the model"
    if model == BUILT_IN:
        why, known = "are not the built-in mango classes", labels or builtin.builtin_card().labels
        if photos is None or match_labels(photos.classes, known) is not None:
            source = _imported(_relabelled(builtin.builtin_model(), labels))
            if photos is None or not photos.train:
                return source
            can_train = not labels and len(photos.classes) > 1 and photos.val
            if not (checked or can_train) or suits(
                source.teacher, samples_of(photos.train, photos.classes, known)
            ):
                return source
            why = "are named as the built-in mango model's, but it gets too many of their photos wrong"
    if photos is None:
        raise InputError(f"{model} has no trained head. Add --data PHOTOS, and one is trained first.")
    these = f"The classes ({some(photos.classes)}) {why}"
    if labels:
        raise InputError(
            f"{these}. A new head takes its labels from the class folders' names. Leave out --labels."
        )
    if len(photos.classes) < 2:
        raise InputError(f"{these}, and a new head needs at least two. Add photos of another class.")
    log.info("%s, so a head is trained for them first", these)
    notes.append(f"The classes {why}, so a head was trained on the {len(photos.train):,} training photos.")
    return _imported(train_head(model, photos))


def _imported(trained: Trained) -> Opened:
    log.info("Importing %s", trained.card.architecture)
    if trained.card.name in TEACHERS:
        return Opened(wrap_keras(trained.model, trained.card.labels), trained.card)
    return Opened(
        GraphTeacher(graph_of(trained.model, trained.card.input), trained.card.labels), trained.card
    )


def _relabelled(trained: Trained, labels: tuple[str, ...] | None) -> Trained:
    old = trained.card.labels
    if labels is None:
        return trained
    if len(labels) != len(old):
        raise InputError(
            f"--labels lists {len(labels)} names, and the model has {len(old)} classes: {some(old)}."
        )
    if moved := [name for index, name in enumerate(labels) if name in old and old[index] != name]:
        raise InputError(
            f"--labels moves {moved[0]} to another class. Keep the model's order: {', '.join(old)}."
        )
    return replace(trained, card=replace(trained.card, labels=labels))


def graph_of(model: object, size: Resize) -> Graph:
    samples = np.stack([prepare(leaf, size) for leaf in draw_leaves(2, seed=2)])
    return replace(import_keras(model, samples), input=size)


def opened_student(student: Source, photos: PhotoSet, notes: list[str]) -> Opened:
    """A student that was distilled on these photos, as the model to export."""
    model, provenance = student.model, {**student.provenance, FINGERPRINTS: train_fingerprints(photos)}
    notes += student.notes
    card = Card(student.name, student.architecture, model.labels, model.input, student.licence, provenance)
    return Opened(model, card)


def open_student(name: str, labels: tuple[str, ...]) -> Source:
    """A pretrained backbone, with a classifier for the search to fit."""
    entry = backbone_named(name)
    backbone = entry.build()
    kernel = np.random.default_rng(0).normal(0, 0.05, (backbone.output.shape[1], len(labels)))
    graph = graph_of(with_head(backbone, kernel, np.zeros(len(labels))), Resize(*backbone.input.shape[1:3]))
    return Source(
        GraphTeacher(graph, labels), name, entry.architecture, f"{entry.licence} ({entry.repository})"
    )
