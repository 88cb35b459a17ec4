"""From a user's model file to a graph that is proven to match it."""

from dataclasses import dataclass
from pathlib import Path

from edgeleaf_export.graph import Graph
from edgeleaf_runtime.errors import InputError


@dataclass(frozen=True)
class Network:
    graph: Graph  # from the values that the source model takes, unscaled, to logits
    grey: bool
    channels_first: bool
    kind: str  # such as "Keras 2 model"


def check_file(path: Path) -> None:
    """The refusals that take no time, and no TensorFlow."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")


def load_network(path: Path, size: tuple[int, int] | None = None) -> Network:
    """`size` is the height and width, for a model that leaves them open."""
    check_file(path)
    import keras
    import numpy as np

    from edgeleaf_export.importers.keras import import_keras

    model = keras.saving.load_model(path.absolute(), compile=False, safe_mode=True)
    samples = np.random.default_rng(0).integers(0, 256, (2, *(size or model.input_shape[1:3]), 3), np.uint8)
    return Network(import_keras(model, samples), False, False, "Keras 3 model")
