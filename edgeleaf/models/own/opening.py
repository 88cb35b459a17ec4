"""From a user's model file to a teacher that takes a photo's own pixels, and a card for it."""

import logging
from pathlib import Path

from edgeleaf.models.own.naming import class_names, model_name
from edgeleaf.models.trained import Card
from edgeleaf.photos import PhotoSet
from edgeleaf.photos.samples import samples_of
from edgeleaf_export import Teacher
from edgeleaf_export.frontends import PreprocessingOverrides, load_network, with_preprocessing
from edgeleaf_runtime.errors import InputError

log = logging.getLogger(__name__)


def open_own(
    path: Path,
    photos: PhotoSet | None,
    labels: tuple[str, ...] | None,
    overrides: PreprocessingOverrides,
    notes: list[str],
    must_compile: bool = False,
) -> tuple[Teacher, Card]:
    log.info("Importing %s", path)
    network, name = load_network(path, overrides.size), model_name(path)
    if must_compile and network.obstacle:
        raise InputError(
            f"{network.obstacle} The model can still teach a small one that does compile: add --data PHOTOS."
        )
    labels = class_names(network.about, network.classes, labels, photos.classes if photos else (), notes)
    # Never the test photos, which steer nothing.
    samples = samples_of(photos.train or photos.val, photos.classes, labels) if photos else []
    teacher, preprocessing, note = with_preprocessing(network, labels, samples, overrides)
    notes += [*network.notes, note]
    provenance = {"kind": network.kind, "preprocessing": preprocessing}
    card = Card(name, f"{network.kind} {name}", labels, teacher.input, network.about.licence, provenance)
    return teacher, card
