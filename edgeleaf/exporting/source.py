"""Which model an export starts from, and its photos under that model's labels."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edgeleaf.exporting.model_argument import has_card
from edgeleaf.exporting.own_model.checks import check_reference, suits
from edgeleaf.exporting.own_model.opening import open_own
from edgeleaf.exporting.samples import samples_of
from edgeleaf.exporting.stated import Stated
from edgeleaf.models import builtin
from edgeleaf.models.catalogue import MODELS, backbone_named, with_head
from edgeleaf.models.names import BUILT_IN
from edgeleaf.models.trained import Card, Trained
from edgeleaf.photos import PhotoSet, match_labels
from edgeleaf.photos.marks import MARKS
from edgeleaf.photos.wording import some
from edgeleaf.training.head import train_head
from edgeleaf_export.drawn_leaves import draw_leaves
from edgeleaf_export.graph import Graph
from edgeleaf_export.importers.keras import import_keras
from edgeleaf_export.views import Splits
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.photo import prepare

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    graph: Graph  # from the pixels that `graph.input` prepares to logits
    card: Card


def open_source(
    model: str,
    photos: PhotoSet | None,
    labels: tuple[str, ...] | None,
    stated: Stated,
    notes: list[str],
    checked: bool = True,
) -> Source:
    """`checked` refuses a model that is too poor on the photos to export. Scoring one needs no such check."""
    if model not in MODELS and not has_card(Path(model)):
        source = Source(*open_own(Path(model), photos, labels, stated, notes))
    else:
        stated.refuse_for(model)
        if model in MODELS:
            source = _named(model, photos, labels, notes, checked)
        else:
            source = _imported(_relabelled(Trained.load(Path(model)), labels))
    if checked and photos:
        check_reference(source.graph, photos, source.card.labels)
    if photos and model not in MODELS and MARKS not in source.card.provenance:
        notes.append(
            "If the model was trained on these validation or test photos, its accuracy here is too high."
        )
    return source


def _named(
    model: str, photos: PhotoSet | None, labels: tuple[str, ...] | None, notes: list[str], checked: bool
) -> Source:
    why = "are new to the model"
    if model == BUILT_IN:
        why, known = "are not the built-in mango classes", labels or builtin.builtin_card().labels
        if photos is None or match_labels(photos.classes, known) is not None:
            source = _imported(_relabelled(builtin.builtin_model(), labels))
            if photos is None or not photos.train or suits(source.graph, photos, known):
                return source
            if not checked and (
                labels or len(photos.classes) < 2 or not photos.val
            ):  # no head can be trained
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


def _imported(trained: Trained) -> Source:
    log.info("Importing %s", trained.card.architecture)
    return Source(graph_of(trained.model, trained.card.input), trained.card)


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


def student_graph(name: str, classes: int) -> Graph:
    """A pretrained backbone, with a classifier for the search to fit."""
    backbone = backbone_named(name).build()
    kernel = np.random.default_rng(0).normal(0, 0.05, (backbone.output.shape[1], classes))
    return graph_of(with_head(backbone, kernel, np.zeros(classes)), Resize(*backbone.input.shape[1:3]))


def splits_of(photos: PhotoSet, labels: tuple[str, ...]) -> Splits:
    splits = Splits(
        *(samples_of(each, photos.classes, labels) for each in (photos.train, photos.val, photos.test))
    )
    if not (photos.train and photos.val):
        raise InputError(
            "An export needs training and validation photos. Add a train/ folder, or more photos."
        )
    return splits
