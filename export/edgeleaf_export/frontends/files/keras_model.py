"""Build the model that a vetted Keras file describes, in the version of Keras that wrote it."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from edgeleaf_export.frontends.about import shown
from edgeleaf_export.frontends.files.allowed import CONVNEXT
from edgeleaf_export.frontends.files.keras_config import ELLIPSIS
from edgeleaf_export.frontends.files.keras_file import KerasFile
from edgeleaf_export.frontends.keras import call, to_onnx
from edgeleaf_export.frontends.proof import Original
from edgeleaf_export.frontends.signature import Dims, Size, check_signature, filled


def built(file: KerasFile) -> Any:
    with tempfile.TemporaryDirectory() as folder, tf.device("cpu"):
        return (_keras_3 if file.version == 3 else _keras_2)(str(file.copy_to(Path(folder))))


def load_keras(path: Path) -> Any:
    return built(KerasFile.read(path))


def open_keras(file: KerasFile, size: Size | None) -> Original:
    model = built(file)
    check_signature(_shapes(model.inputs), _shapes(model.outputs))
    for layer in model._flatten_layers():
        if hasattr(layer, "finalize_state"):  # Keras forgets a Normalization inside a nested model of an .h5
            layer.finalize_state()
    photo = model.inputs[0]
    dtype = np.dtype(tf.as_dtype(photo.dtype).name)
    proto = to_onnx(model, [filled([1, *photo.shape[1:]], size)], dtype)
    return Original(proto, lambda photos: call(model, [photos]).numpy(), dtype)


def _shapes(tensors: list[Any]) -> dict[str, Dims]:
    return {shown(tensor._keras_history[0].name): list(tensor.shape) for tensor in tensors}


def _keras_3(path: str) -> Any:
    import keras
    from keras.src.applications import convnext
    from keras.src.applications.inception_resnet_v2 import CustomScaleLayer

    stand_ins = {"CustomScaleLayer": CustomScaleLayer, "FixedDropout": keras.layers.Dropout, ELLIPSIS: ...}
    stand_ins |= {name: getattr(convnext, name) for name in CONVNEXT}
    with keras.saving.custom_object_scope(stand_ins):
        return keras.saving.load_model(path, compile=False, safe_mode=True)


def _keras_2(path: str) -> Any:
    """tf-keras is a package of its own, so it loads beside Keras 3 and no second TensorFlow has to start."""
    import tf_keras
    from tf_keras.src.applications import convnext
    from tf_keras.src.applications.inception_resnet_v2 import CustomScaleLayer

    from edgeleaf_export.frontends.files.pruning_wrapper import PruneLowMagnitude

    stand_ins = {
        "CustomScaleLayer": CustomScaleLayer,
        "FixedDropout": tf_keras.layers.Dropout,
        "PruneLowMagnitude": PruneLowMagnitude,
        "relu6": tf.nn.relu6,
        **{name: getattr(convnext, name) for name in CONVNEXT},
    }
    for name, family in vars(tf_keras.applications).items():
        if hasattr(family, "preprocess_input"):
            stand_ins[name] = family.preprocess_input
    return tf_keras.models.load_model(path, stand_ins, compile=False, safe_mode=True)
