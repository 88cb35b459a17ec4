"""A trained model and its .keras file, which carries labels and preprocessing beside what Keras reads."""

import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import keras

from edgeleaf.files import whole_file
from edgeleaf.models.vetting import vet
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import Resize

CARD = "edgeleaf.json"
CARD_VERSION = 1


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
        return json.dumps({**asdict(self), "input": self.input.to_dict()}, indent=2) + "\n"

    @classmethod
    def from_json(cls, data: bytes, source: Path) -> "Card":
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

    def save(self, path: Path) -> None:
        with whole_file(path) as draft:
            self.model.save(draft)
            with zipfile.ZipFile(draft, "a") as archive:
                archive.writestr(CARD, self.card.to_json())

    @classmethod
    def load(cls, path: Path) -> "Trained":
        advice = "Give a .keras file that edgeleaf train wrote."
        if path.suffix != ".keras" or not path.is_file():
            raise InputError(f"{path} is not a .keras file. {advice}")
        try:
            with zipfile.ZipFile(path) as archive:
                if CARD not in archive.namelist():
                    raise InputError(f"{path} does not say its labels and preprocessing. {advice}")
                vet(archive)
                card = Card.from_json(archive.read(CARD), path)
            # Safe mode also refuses code, wherever in the file it is.
            model = keras.saving.load_model(path.absolute(), compile=False, safe_mode=True)
            shapes = tuple(model.inputs[0].shape[1:]), [tuple(each.shape[1:]) for each in model.outputs]
            if shapes != ((card.input.height, card.input.width, 3), [(len(card.labels),)]):
                raise ValueError("its network does not fit its stated labels and input size")
        except InputError:
            raise
        except Exception as error:  # a damaged file can fail anywhere in Keras, h5py or zipfile
            cause = (str(error).strip() or type(error).__name__).split(". ")[0].splitlines()[0][:200]
            raise InputError(
                f"Cannot load {path}: {''.join(filter(str.isprintable, cause))}. {advice}"
            ) from error
        return cls(model, card)
