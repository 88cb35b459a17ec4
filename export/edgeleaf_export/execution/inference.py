"""Run a Keras model over many photos."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np

from edgeleaf_export.execution.devices import gpus
from edgeleaf_export.execution.runners import on_openvino
from edgeleaf_runtime.engines import import_openvino
from edgeleaf_runtime.quiet import quiet

WORTH_CONVERTING = 300  # photos; OpenVINO is about twice as fast as Keras, but converting takes seconds


def keras_runner(model: Any, batch: int, photos: int = 0, rough: bool = False) -> Callable[[Any], Any]:
    """Runs up to `batch` inputs at once. Give the number of `photos` only if each becomes one vector."""
    if photos < WORTH_CONVERTING or gpus():
        return partial(_predict, model, batch)
    import_openvino()  # before Keras does, which would leave its telemetry on
    with tempfile.TemporaryDirectory() as folder, quiet():
        xml, one = Path(folder, "model.xml"), keras.InputSpec("float32", (1, *model.input.shape[1:]))
        model.export(str(xml), "openvino", verbose=False, input_signature=[one])
        files = xml.read_bytes(), xml.with_suffix(".bin").read_bytes()
    return on_openvino(files, rough, outputs=1)  # attention leaves its checks as further outputs


def _predict(model: Any, batch: int, inputs: Any) -> Any:
    """Pads a short batch, because each new shape is traced again."""
    count = len(keras.tree.flatten(inputs)[0])
    if count < batch:
        inputs = keras.tree.map_structure(lambda x: x[np.arange(batch) % count], inputs)
    return keras.tree.map_structure(lambda y: y[:count], model.predict_on_batch(inputs))
