"""manifest.json: what a package holds and how to feed it."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from edgeleaf_runtime.errors import InputError

FORMAT_VERSION = 1
MAX_SIDE = 4096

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
    filter: str = "bilinear"  # Pillow's, which antialiases
    fit: str = "squash"  # the whole photo, whatever its aspect ratio

    def __post_init__(self) -> None:
        if not all(type(side) is int and 0 < side <= MAX_SIDE for side in (self.height, self.width)):
            raise ValueError(f"the input size must be 1 to {MAX_SIDE} pixels a side")
        if (self.filter, self.fit) != ("bilinear", "squash"):
            raise ValueError(f"unknown way to resize: {self.filter}, {self.fit}")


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
    format_version: int = FORMAT_VERSION

    def to_json(self) -> bytes:
        return json.dumps(asdict(self), indent=2, ensure_ascii=False).encode()

    @classmethod
    def from_json(cls, data: bytes, source: str) -> Manifest:
        """Parse a manifest. Unknown keys are ignored, so adding one needs no new format version."""
        try:
            raw = json.loads(data)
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
            return cls(**known)
        except (ValueError, TypeError, KeyError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise damaged(source, f"{MANIFEST} cannot be read ({cause})") from error


def damaged(source: str, cause: str) -> InputError:
    return InputError(f"The package {source} is damaged: {cause}. Copy or export it again.")
