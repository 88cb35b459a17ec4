"""From a user's model file to a graph that is proven to match it. Nothing in the file is ever run as code."""

import os
import warnings
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import onnx

from edgeleaf_export.frontends.files.keras_file import KerasFile
from edgeleaf_export.frontends.files.kinds import KERAS, ONNX, SAVED_MODEL, identify, refusing_damage
from edgeleaf_export.frontends.files.onnx_file import OnnxFile
from edgeleaf_export.frontends.onnx.model import import_onnx, inputs_of, sizes_of
from edgeleaf_export.frontends.proof import Original, prove
from edgeleaf_export.frontends.signature import Size
from edgeleaf_export.ir import Graph
from edgeleaf_runtime.quiet import quiet

TEACHABLE = "Teachable Machine"


@dataclass(frozen=True)
class Network:
    graph: Graph  # from the values that the source model takes, unscaled, to logits
    grey: bool
    channels_first: bool
    kind: str  # such as "Keras 2 model"
    metadata: dict[str, str] = field(default_factory=dict)  # what the file says of itself, by lower-case keys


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
        kind, original, metadata = _open(path, size)
        original = _with_channel_axis(original)
        imported = import_onnx(original.proto, size)
        prove(imported, original)
    return Network(imported.graph, imported.grey, imported.channels_first, kind, metadata)


def _open(path: Path, size: Size | None) -> tuple[str, Original, dict[str, str]]:
    """TensorFlow takes seconds to import, so that waits until the file has been checked."""
    kind = identify(path)
    if kind == ONNX:
        model = OnnxFile.read(path)
        return kind, model.open(), {each.key.lower(): each.value for each in model.proto.metadata_props}
    if kind == SAVED_MODEL:
        from edgeleaf_export.frontends.files.saved_model import open_saved_model

        return kind, open_saved_model(path if path.is_dir() else path.parent, size), {}
    file = KerasFile.read(path)
    from edgeleaf_export.frontends.files.keras_model import open_keras

    return (
        f"Keras {file.version} model",
        open_keras(file, size),
        {"author": TEACHABLE} if file.teachable else {},
    )


def _with_channel_axis(original: Original) -> Original:
    """A grey model that takes [batch, height, width], made to take [batch, height, width, 1]."""
    if len(sizes_of(inputs_of(original.proto)[0])) != 3:
        return original
    proto = deepcopy(original.proto)
    photo = inputs_of(proto)[0]
    planes, photo.name = photo.name, f"{photo.name}/grey"
    photo.type.tensor_type.shape.dim.add(dim_value=1)
    first_three = onnx.numpy_helper.from_array(np.zeros(3, np.int64), f"{planes}/shape")
    proto.graph.initializer.append(first_three)
    proto.graph.node.insert(0, onnx.helper.make_node("Reshape", [photo.name, first_three.name], [planes]))
    return replace(original, proto=proto, run=lambda photos: original.run(photos[..., 0]))
