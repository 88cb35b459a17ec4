"""A trained model and its .keras file, which carries labels and preprocessing beside what Keras reads."""

import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from edgeleaf.models.names import CARD
from edgeleaf.training.history import Check
from edgeleaf_export.files import whole_file
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import Resize

CARD_VERSION = 1
MAX_CARD_BYTES = 64 << 20


@dataclass(frozen=True)
class Card:
    """What travels with the weights."""

    name: str
    architecture: str
    labels: tuple[str, ...]
    input: Resize  # the model takes these pixels as 0-255 RGB
    licence: str
    provenance: dict[str, Any]
    format_version: int = CARD_VERSION

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2) + "\n"

    @classmethod
    def from_json(cls, data: bytes, source: Path) -> Card:
        raw = json.loads(data)
        if raw["format_version"] > CARD_VERSION:
            raise InputError(f"{source} was written by a newer edgeleaf. Upgrade edgeleaf to open it.")
        labels = raw["labels"]
        texts = [raw["name"], raw["architecture"], raw["licence"], *labels]
        kinds = [type(labels), type(raw["provenance"]), *set(map(type, texts))]
        if kinds != [list, dict, str] or len(set(labels)) < len(labels):
            raise ValueError(f"its {CARD} is damaged")
        return cls(**{**raw, "labels": tuple(raw["labels"]), "input": Resize(**raw["input"])})


@dataclass(frozen=True)
class Trained:
    model: Any
    card: Card
    history: tuple[Check, ...] = ()  # if it has just been trained

    def save(self, path: Path) -> None:
        with whole_file(path) as draft:
            self.model.save(draft)
            with zipfile.ZipFile(draft, "a") as archive:
                archive.writestr(CARD, self.card.to_json())

    @classmethod
    def load(cls, path: Path) -> Trained:
        # These bring TensorFlow, which training on another backend does without.
        from edgeleaf_export.frontends import load_keras, refusing_damage

        with refusing_damage(path):
            with zipfile.ZipFile(path) as archive:
                if archive.getinfo(CARD).file_size > MAX_CARD_BYTES:
                    raise ValueError(f"its {CARD} is damaged")
                card = Card.from_json(archive.read(CARD), path)
            model = load_keras(path)  # a card proves nothing, so it is vetted as anyone's file is
            shapes = tuple(model.inputs[0].shape[1:]), [tuple(each.shape[1:]) for each in model.outputs]
            if shapes != ((card.input.height, card.input.width, 3), [(len(card.labels),)]):
                raise ValueError("its network does not fit its stated labels and input size")
        return cls(model, card)
