"""The mango model that ships in the wheel. docs/models.md gives the command that made it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from edgeleaf.models.catalogue import MODELS, with_head
from edgeleaf.models.names import BUILT_IN
from edgeleaf.models.trained import Card, Trained
from edgeleaf.photos.fingerprints import FINGERPRINTS
from edgeleaf_export import StoredModel

FOLDER = Path(__file__).parent
CARD, HEAD = FOLDER / "card.json", FOLDER / "head.npz"
LEARNT = FOLDER / "photo_marks.txt"  # of every training photo, where the card has a sample
STORED = StoredModel(FOLDER, "recorded, on the test split of MangoLeafBD when the built-in model was made")


def builtin_card() -> Card:
    card = Card.from_json(CARD.read_bytes(), CARD)
    return replace(card, provenance=card.provenance | {FINGERPRINTS: LEARNT.read_text().split()})


def builtin_model() -> Trained:
    with np.load(HEAD) as head:
        return Trained(with_head(MODELS[BUILT_IN].build(), head["kernel"], head["bias"]), builtin_card())
