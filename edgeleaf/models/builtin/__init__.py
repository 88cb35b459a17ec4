"""The mango model that ships in the wheel. docs/models.md gives the command that made it."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgeleaf.models.catalogue import MODELS, with_head
from edgeleaf.models.names import BUILT_IN
from edgeleaf.models.trained import Card, Trained
from edgeleaf_export.graph import Graph
from edgeleaf_export.report import Score
from edgeleaf_export.statistics import Drop
from edgeleaf_export.storage import graph_from_bytes

FOLDER = Path(__file__).parent
CARD, HEAD = FOLDER / "card.json", FOLDER / "head.npz"
PRUNED, RECORD = FOLDER / "pruned.npz", FOLDER / "pruned.json"


def builtin_card() -> Card:
    return Card.from_json(CARD.read_bytes(), CARD)


def builtin_model() -> Trained:
    with np.load(HEAD) as head:
        return Trained(with_head(MODELS[BUILT_IN].build(), head["kernel"], head["bias"]), builtin_card())


@dataclass(frozen=True)
class Pruned:
    """The int8 result of the search on mango, and what it scored there."""

    graph: Graph
    engines: dict[str, Score]
    classes: dict[str, Score]


def builtin_pruned() -> Pruned:
    record = json.loads(RECORD.read_bytes())
    engines, classes = (
        {name: Score(**{**raw, "drop": Drop(**raw["drop"])}) for name, raw in record[part].items()}
        for part in ("engines", "classes")
    )
    return Pruned(graph_from_bytes(PRUNED.read_bytes()), engines, classes)
