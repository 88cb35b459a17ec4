"""From a user's model file to a graph that takes a photo's own pixels, and a card for it."""

import logging
from dataclasses import replace
from pathlib import Path

from edgeleaf.exporting.own_model.checks import checked_convention
from edgeleaf.exporting.own_model.conventions import ASPECTS, Convention
from edgeleaf.exporting.own_model.finding import SURVEY, VALUES, Finder, accuracy
from edgeleaf.exporting.own_model.naming import class_names, model_name
from edgeleaf.exporting.own_model.racing import PER_CLASS
from edgeleaf.exporting.own_model.trial import Trial
from edgeleaf.exporting.samples import samples_of
from edgeleaf.exporting.stated import Stated
from edgeleaf.models.trained import Card
from edgeleaf.photos import PhotoSet
from edgeleaf_export.graph import Graph
from edgeleaf_export.importers.files import load_network
from edgeleaf_export.passes.scaling import with_scaling
from edgeleaf_export.views import balanced

log = logging.getLogger(__name__)

MAX_PHOTOS = 192
MAX_PIXELS = 16_000_000  # of those photos at the model's size, which are kept in several resizings
LICENCE = "That of the source model, which its file does not state."
AFTER_SOFTMAX = (
    "The model goes on after a softmax, as an ensemble that averages does. Its outputs are taken as logits, "
    "so the package ranks the classes as it does but gives other probabilities."
)


def open_own(
    path: Path, photos: PhotoSet | None, labels: tuple[str, ...] | None, stated: Stated, notes: list[str]
) -> tuple[Graph, Card]:
    log.info("Importing %s", path)
    network = load_network(path, stated.size)
    graph = network.graph
    outputs = graph.shapes[graph.output.name][2]
    labels = class_names(path, outputs, labels, photos.classes if photos else (), notes)

    if any(layer.op == "softmax" and graph.shapes[layer.name] == (1, 1, outputs) for layer in graph.layers):
        notes.append(AFTER_SOFTMAX)

    finder, trial = Finder(network, stated), _trial(graph, photos, labels) if photos else None
    if trial:
        log.info("Trying ways to prepare the training photos")
    convention = checked_convention(finder, trial, labels) if trial else finder.without_photos()
    origins = {aspect: _origin(aspect, convention, finder, tried=bool(trial)) for aspect in ASPECTS}
    told = [
        f"{convention.options(tuple(each for each in ASPECTS if origins[each] == origin))} ({origin})"
        for origin in dict.fromkeys(origins.values())
    ]
    note = f"Preprocessing: {'; '.join(told)}."
    if trial:
        tried = min(SURVEY, len(trial.photos))
        note += f" The model then gets {accuracy(trial, convention):.0%} of {tried} training photos right."
        if len(trial.classes) < outputs and not (stated.scale or finder.in_graph.scale):
            note += " They cover only some of its classes, so check the scale against its training code."
    log.info("%s", note)
    notes.append(note)

    graph = with_scaling(graph, *convention.arithmetic(), bgr=convention.channels == "bgr")
    graph = replace(graph, input=convention.resize(graph.input))
    name = model_name(path)
    provenance = {"kind": network.kind, "preprocessing": {**convention.to_dict(), "origin": origins}}
    return graph, Card(name, f"{network.kind} {name}", labels, graph.input, LICENCE, provenance)


def _trial(graph: Graph, photos: PhotoSet, labels: tuple[str, ...]) -> Trial | None:
    pool = photos.train or photos.val  # never the test photos, which steer nothing
    samples = samples_of(pool, photos.classes, labels)
    if not samples:
        return None
    count = max(min(MAX_PHOTOS, MAX_PIXELS // (graph.height * graph.width)), PER_CLASS * len(photos.classes))
    chosen, photo_of = balanced(samples, count), dict(zip(samples, pool, strict=True))
    return Trial(graph, [photo_of[each] for each in chosen], [each.truth for each in chosen])


def _origin(aspect: str, convention: Convention, finder: Finder, tried: bool) -> str:
    if aspect in finder.stated.aspects:
        return "stated"
    if aspect in VALUES and getattr(finder.in_graph, aspect) == getattr(convention, aspect):
        return "found in the graph, which scales the pixels itself"
    return "found on the training photos" if tried else "assumed"
