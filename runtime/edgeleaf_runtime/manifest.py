"""manifest.json: what a package holds and how to feed it."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from edgeleaf_runtime.errors import InputError

FORMAT_VERSION = 2  # what is written. Format 1 had only the default way to resize, and is still read
MAX_SIDE = 4096
# All but the last two are Pillow's, which antialias. "linear" is bilinear as OpenCV and TensorFlow do it.
FILTERS = ("bilinear", "bicubic", "lanczos", "box", "nearest", "linear")
FITS = ("squash", "crop")  # the whole photo, whatever its aspect ratio, or its centre
# Keys that a manifest may lack, and what that means.
OPTIONAL = {"unsure": None, "temperature": 1.0, "checksum": ""}
# The keys that decide an answer. model.tflite has its own copy of them, so they may not be edited.
FIXED = ("labels", "input", "reference_input", "precision", "unsure", "temperature")

MANIFEST = "manifest.json"
LABELS = "labels.txt"
TFLITE = "model.tflite"
ONNX = "model.onnx"
OPENVINO_XML = "openvino/model.xml"
OPENVINO_BIN = "openvino/model.bin"
REFERENCE = "reference/"


@dataclass(frozen=True)
class Resize:
    """How a photo becomes the model's input."""

    height: int
    width: int
    filter: str = "bilinear"
    fit: str = "squash"
    share: float = 1.0  # of the largest centre crop's side, for "crop"
    threshold: int | None = None  # if set, the photo is then enhanced and its leaf cut out (handcrafted.py)

    def __post_init__(self) -> None:
        if not all(type(side) is int and 0 < side <= MAX_SIDE for side in (self.height, self.width)):
            raise ValueError(f"the input size must be 1 to {MAX_SIDE} pixels a side")
        if self.filter not in FILTERS or self.fit not in FITS or not 0 < self.share <= 1:
            raise ValueError(f"unknown way to resize: {self.filter}, {self.fit}, {self.share}")


@dataclass(frozen=True)
class Thresholds:
    """When an answer is unsure. The defaults are for a model that came with no photos to fit them on."""

    foreign_below: float = 0.5  # familiarity
    look_up_to: float = 1.0  # familiarity: above it, a sharp photo is not checked further
    dark_below: float = 32  # brightness
    blurred_below: float = 0.075  # sharpness
    noise_above: float = 0.5  # sharpness
    between_below: float = 0.5  # confidence: the top class is then less likely than the others together

    @classmethod
    def from_dict(cls, raw: dict[str, Any]) -> Thresholds:
        return cls(**{each.name: float(raw[each.name]) for each in fields(cls)})


@dataclass(frozen=True)
class Manifest:
    name: str
    labels: tuple[str, ...]
    input: Resize
    reference_input: Resize  # pruning may shrink the input, so the reference has its own
    precision: str  # int8, float16 or float32
    licence: str = ""
    files: dict[str, str] = field(default_factory=dict)  # path in the package -> SHA-256
    minimum_runtimes: dict[str, str] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)
    unsure: Thresholds | None = None  # without them, only a low confidence is unsure
    temperature: float = 1.0  # what the logits were divided by, inside the model, to calibrate them
    checksum: str = ""  # of the FIXED keys
    format_version: int = FORMAT_VERSION  # of the file that it was read from

    @property
    def labels_file(self) -> bytes:
        return "".join(f"{label}\n" for label in self.labels).encode()

    def to_json(self) -> bytes:
        raw = {**asdict(self), "format_version": FORMAT_VERSION}
        raw = {key: value for key, value in raw.items() if key not in OPTIONAL or value != OPTIONAL[key]}
        return json.dumps(raw, indent=2, ensure_ascii=False).encode()

    def with_checksum(self) -> Manifest:
        return replace(self, checksum=_checksum(json.loads(self.to_json())))

    @classmethod
    def from_json(cls, data: bytes, source: str) -> Manifest:
        """Parse a manifest. Unknown keys are ignored, so adding one needs no new format version."""
        try:
            raw = {**OPTIONAL, **json.loads(data)}
            if raw["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{source} has package format {raw['format_version']}, and this edgeleaf reads up to "
                    f"format {FORMAT_VERSION}. Upgrade edgeleaf (on a device, edgeleaf-runtime)."
                )
            known = {each.name: raw[each.name] for each in fields(cls)}
            labels = known["labels"]
            if not (isinstance(labels, list) and labels and all(isinstance(each, str) for each in labels)):
                raise ValueError("the labels are not a list of names")
            known["labels"] = tuple(labels)
            known["files"] = dict(known["files"])
            for key in ("input", "reference_input"):
                known[key] = Resize(**known[key])
            known["temperature"] = float(known["temperature"])
            if known["unsure"] is not None:
                known["unsure"] = Thresholds.from_dict(known["unsure"])
            if raw["checksum"] not in ("", _checksum(raw)):
                raise edited(source, MANIFEST)
            return cls(**known)
        except (ValueError, TypeError, KeyError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise damaged(source, f"{MANIFEST} cannot be read ({cause})") from error


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _checksum(raw: dict[str, Any]) -> str:
    """The same however the JSON is laid out, and whether a number is written 1 or 1.0."""
    values = json.loads(json.dumps([{**OPTIONAL, **raw}[key] for key in FIXED]), parse_int=float)
    return sha256(json.dumps(values, sort_keys=True).encode())


def edited(source: str, name: str) -> InputError:
    return InputError(
        f"{name} in {source} was changed after the export, so the package's files would answer differently. "
        "Undo the change, or export it again. Apply other labels or thresholds in your own code."
    )


def damaged(source: str, cause: str) -> InputError:
    return InputError(f"The package {source} is damaged: {cause}. Copy or export it again.")
