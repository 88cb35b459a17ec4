"""Settle a network's preprocessing, put it in front, and say where each choice came from."""

import logging
from collections.abc import Sequence
from typing import Any

from edgeleaf_export.data import Sample
from edgeleaf_export.execution.teacher import Teacher
from edgeleaf_export.frontends.network import Network
from edgeleaf_export.frontends.preprocessing.checks import checked_finding
from edgeleaf_export.frontends.preprocessing.discovery import Finder, Finding
from edgeleaf_export.frontends.preprocessing.overrides import PreprocessingOverrides
from edgeleaf_export.frontends.preprocessing.scales import ASPECTS
from edgeleaf_export.frontends.preprocessing.trial import Trial

log = logging.getLogger(__name__)


def with_preprocessing(
    network: Network, labels: tuple[str, ...], samples: Sequence[Sample], overrides: PreprocessingOverrides
) -> tuple[Teacher, dict[str, Any], str]:
    """The model on plain RGB photos, and its preprocessing for the manifest and for its user."""
    finder, trial = Finder(network, overrides), Trial(network, samples) if samples else None
    if trial:
        log.info("Trying ways to prepare the training photos")
    finder.refuse_scaling_twice(trial)
    found = checked_finding(finder, trial, labels) if trial else Finding(finder.without_photos())
    chosen, origins = found.preprocessing, {each: _origin(each, found, finder, trial) for each in ASPECTS}
    told = [
        f"{chosen.options(tuple(each for each in ASPECTS if origins[each] == origin))} ({origin})"
        for origin in dict.fromkeys(origins.values())
    ]
    note = f"Preprocessing: {'; '.join(told)}."
    if trial:
        right = trial.right(chosen)
        note += f" The model then gets {right.mean():.0%} of {len(right)} training photos right."
        if len(trial.classes) < len(labels) and not (overrides.scale or finder.in_graph.scale):
            note += " They cover only some of its classes, so check the scale against its training code."
    log.info("%s", note)
    return network.teacher(chosen, labels), {**chosen.to_dict(), "origin": origins}, note


def _origin(aspect: str, found: Finding, finder: Finder, trial: Trial | None) -> str:
    chosen = getattr(found.preprocessing, aspect)
    if aspect in finder.overrides.aspects:
        return "stated"
    if chosen == getattr(finder.in_graph, aspect):
        return "found in the graph, which scales the pixels itself"
    if trial and not (aspect == "scale" and found.tied) and finder.shown(trial, found.preprocessing, aspect):
        return f"{'fitted' if aspect == 'scale' and not chosen.name else 'found'} on the training photos"
    maker = finder.network.about.maker
    return f"assumed, as {maker} does" if chosen == getattr(finder.maker, aspect) else "assumed"
