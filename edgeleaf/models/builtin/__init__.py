"""The mango model that ships in the wheel. docs/models.md gives the command that made it."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edgeleaf.models.catalogue import MODELS, with_head
from edgeleaf.models.names import BUILT_IN
from edgeleaf.models.trained import Card, Trained
from edgeleaf.photos.marks import MARKS
from edgeleaf_export.drawn_leaves import draw_leaves
from edgeleaf_export.graph import Graph
from edgeleaf_export.passes.simplify import simplify
from edgeleaf_export.report import Score, Trust
from edgeleaf_export.statistics import Drop
from edgeleaf_export.storage import graph_from_bytes
from edgeleaf_export.trust import Fit
from edgeleaf_export.trust.familiarity import carried
from edgeleaf_runtime.manifest import Thresholds
from edgeleaf_runtime.photo import prepare

FOLDER = Path(__file__).parent
CARD, HEAD = FOLDER / "card.json", FOLDER / "head.npz"
PRUNED, RECORD = FOLDER / "pruned.npz", FOLDER / "pruned.json"
LEARNT = FOLDER / "photo_marks.txt"  # of every training photo, where the card has a sample
FITS = FOLDER / "fits"  # familiarity and calibration, pruned and unpruned
PROBES = 32


def builtin_card() -> Card:
    card = Card.from_json(CARD.read_bytes(), CARD)
    return replace(card, provenance=card.provenance | {MARKS: LEARNT.read_text().split()})


def builtin_model() -> Trained:
    with np.load(HEAD) as head:
        return Trained(with_head(MODELS[BUILT_IN].build(), head["kernel"], head["bias"]), builtin_card())


def _stored_fit(kind: str) -> Fit:
    branch = graph_from_bytes((FITS / f"{kind}.npz").read_bytes()).familiarity
    raw = json.loads((FITS / f"{kind}.json").read_bytes())
    return Fit(branch, Thresholds.from_dict(raw["thresholds"]), raw["temperature"])


def unpruned_fit(reference: Graph, graph: Graph) -> Fit:
    """For `graph`, which is the built-in `reference` in any precision."""
    fit = _stored_fit("unpruned")
    leaves = np.stack([prepare(leaf, graph.input) for leaf in draw_leaves(PROBES, seed=3)])
    return replace(fit, branch=carried(fit.branch, simplify(reference), graph, leaves))


@dataclass(frozen=True)
class Pruned:
    """The int8 result of the search on mango, and what it scored there."""

    graph: Graph
    fit: Fit
    engines: dict[str, Score]
    classes: dict[str, Score]
    trust: dict[str, Trust]


def builtin_pruned() -> Pruned:
    record = json.loads(RECORD.read_bytes())
    engines, classes = (
        {name: Score(**{**raw, "drop": Drop(**raw["drop"])}) for name, raw in record[part].items()}
        for part in ("engines", "classes")
    )
    trust = {name: Trust(**raw) for name, raw in record["trust"].items()}
    return Pruned(graph_from_bytes(PRUNED.read_bytes()), _stored_fit("pruned"), engines, classes, trust)
