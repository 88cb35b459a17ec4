"""From a user's model file to a graph that is proven to match it. Nothing in the file is ever run as code."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path

from edgeleaf_export.graph import Graph
from edgeleaf_export.importers.files.keras_file import KerasFile
from edgeleaf_export.importers.files.kinds import KERAS, ONNX, SAVED_MODEL, identify, refusing_damage
from edgeleaf_export.importers.files.onnx_file import OnnxFile
from edgeleaf_export.importers.onnx import import_onnx
from edgeleaf_export.importers.proof import Original, prove
from edgeleaf_export.importers.signature import Size
from edgeleaf_runtime.quiet import quiet


@dataclass(frozen=True)
class Network:
    graph: Graph  # from the values that the source model takes, unscaled, to logits
    grey: bool
    channels_first: bool
    kind: str  # such as "Keras 2 model"


def check_file(path: Path) -> None:
    """The refusals that need no TensorFlow."""
    with refusing_damage(path):
        readers = {ONNX: OnnxFile.read, KERAS: KerasFile.read}
        if read := readers.get(identify(path)):
            read(path)


def load_network(path: Path, size: Size | None = None) -> Network:
    """`size` is the height and width, for a model that leaves them open."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with refusing_damage(path), quiet(), warnings.catch_warnings(action="ignore"):
        kind, original = _open(path, size)
        imported = import_onnx(original.proto, size)
        prove(imported, original)
    return Network(imported.graph, imported.grey, imported.channels_first, kind)


def _open(path: Path, size: Size | None) -> tuple[str, Original]:
    """TensorFlow takes seconds to import, so that waits until the file has been checked."""
    kind = identify(path)
    if kind == ONNX:
        return kind, OnnxFile.read(path).open()
    if kind == SAVED_MODEL:
        from edgeleaf_export.importers.files.saved_model import open_saved_model

        return kind, open_saved_model(path if path.is_dir() else path.parent, size)
    file = KerasFile.read(path)
    from edgeleaf_export.importers.files.keras_model import open_keras

    return f"Keras {file.version} model", open_keras(file, size)
