"""From a user's model file to a network that is proven to match it. Nothing in it is ever run as code."""

import os
import warnings
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx

from edgeleaf_export.frontends.about import GRAPH, TEACHABLE, About, shown, whole
from edgeleaf_export.frontends.files.keras_file import KerasFile
from edgeleaf_export.frontends.files.kinds import (
    CONFIG,
    KERAS,
    ONNX,
    SAVED_MODEL,
    WEIGHTS,
    identify,
    refusing_damage,
)
from edgeleaf_export.frontends.files.onnx_file import OnnxFile
from edgeleaf_export.frontends.network import Network, NotCompilable
from edgeleaf_export.frontends.onnx.model import import_onnx
from edgeleaf_export.frontends.onnx.protos import inputs_of, sizes_of
from edgeleaf_export.frontends.onnx.wrapping import wrap
from edgeleaf_export.frontends.proof import Original, prove
from edgeleaf_export.frontends.signature import Size
from edgeleaf_runtime.errors import EdgeleafError, InputError, last_line
from edgeleaf_runtime.quiet import quiet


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
        try:
            network = prove(import_onnx(original.proto, size), original)
        except NotCompilable as obstacle:
            network = _wrapped(original, obstacle)
    return replace(network, kind=kind, about=About(whole(path), metadata))


def model_files(path: Path) -> set[Path]:
    """Those with the layers and the weights. The model's folder may hold anything else."""
    if identify(path) == ONNX:
        return {path, *(piece.file for piece in OnnxFile.read(path).pieces)}
    parts = (GRAPH, "variables/variables.*", CONFIG, WEIGHTS)
    return {file for part in parts for file in whole(path).glob(part)} or {path}


def _wrapped(original: Original, obstacle: NotCompilable) -> Network:
    if (batch := sizes_of(inputs_of(original.proto)[0])[0] or 1) > 1:
        with suppress(Exception):  # a fixed batch size is often in the input's shape and nowhere else
            return prove(wrap(original.proto, obstacle, 1), original)
    try:
        return prove(wrap(original.proto, obstacle, batch), original)
    except EdgeleafError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no class
        raise InputError(
            f"{obstacle} Nor can ONNX Runtime run the model: {shown(last_line(error))}. Check the model, "
            "and --size if you gave it."
        ) from None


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

    metadata = {"author": TEACHABLE} if file.teachable else {}
    return f"Keras {file.version} model", open_keras(file, size), metadata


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
