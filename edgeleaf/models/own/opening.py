"""From a user's model file to a graph that takes a photo's own pixels, and a card for it."""

import logging
from dataclasses import replace
from pathlib import Path

from edgeleaf.models.own.naming import class_names, licence_of, model_name, whole
from edgeleaf.models.trained import Card
from edgeleaf.photos import PhotoSet
from edgeleaf_export import GraphTeacher, Teacher
from edgeleaf_export.frontends.files import load_network
from edgeleaf_export.frontends.preprocessing.checks import checked_convention
from edgeleaf_export.frontends.preprocessing.discovery import SURVEY, Finder, accuracy
from edgeleaf_export.frontends.preprocessing.makers import MAKERS, maker_of
from edgeleaf_export.frontends.preprocessing.overrides import PreprocessingOverrides
from edgeleaf_export.frontends.preprocessing.scales import ASPECTS, Preprocessing
from edgeleaf_export.frontends.preprocessing.trial import Trial
from edgeleaf_export.passes.scaling import with_scaling

log = logging.getLogger(__name__)

AFTER_SOFTMAX = (
    "The model goes on after a softmax, as an ensemble that averages does. Its outputs are taken as logits, "
    "so the package ranks the classes as it does but gives other probabilities."
)


def open_own(
    path: Path,
    photos: PhotoSet | None,
    labels: tuple[str, ...] | None,
    stated: PreprocessingOverrides,
    notes: list[str],
) -> tuple[Teacher, Card]:
    log.info("Importing %s", path)
    network = load_network(path, stated.size)
    graph = network.graph
    outputs = graph.shapes[graph.output.name][2]
    labels = class_names(path, network, labels, photos.classes if photos else (), notes)

    if any(layer.op == "softmax" and graph.shapes[layer.name] == (1, 1, outputs) for layer in graph.layers):
        notes.append(AFTER_SOFTMAX)

    maker, trial = maker_of(whole(path), network), None
    finder = Finder(network, stated, MAKERS.get(maker, PreprocessingOverrides()))
    if photos and (pool := photos.train or photos.val):  # never the test photos, which steer nothing
        log.info("Trying ways to prepare the training photos")
        trial = Trial.of(graph, pool, photos.classes, labels)
    finder.refuse_scaling_twice(trial)
    convention = checked_convention(finder, trial, labels) if trial else finder.without_photos()
    origins = {aspect: _origin(aspect, convention, finder, trial, maker) for aspect in ASPECTS}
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
    return GraphTeacher(graph, labels), Card(
        name, f"{network.kind} {name}", labels, graph.input, licence_of(network), provenance
    )


def _origin(aspect: str, convention: Preprocessing, finder: Finder, trial: Trial | None, maker: str) -> str:
    chosen = getattr(convention, aspect)
    if aspect in finder.stated.aspects:
        return "stated"
    if chosen == getattr(finder.in_graph, aspect):
        return "found in the graph, which scales the pixels itself"
    if trial and finder.shown(trial, convention, aspect):
        return f"{'fitted' if aspect == 'scale' and not chosen.name else 'found'} on the training photos"
    return f"assumed, as {maker} does" if chosen == getattr(finder.maker, aspect) else "assumed"
