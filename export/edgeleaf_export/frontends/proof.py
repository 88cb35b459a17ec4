"""Show that an imported graph answers as its source does."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import onnx
import scipy.special

from edgeleaf_export.data.synthetic_leaves import draw_leaves
from edgeleaf_export.execution.runners import logits
from edgeleaf_export.frontends.onnx.model import Imported
from edgeleaf_export.ir import Array
from edgeleaf_export.passes.scaling import with_scaling
from edgeleaf_runtime.errors import EdgeleafError, InputError
from edgeleaf_runtime.photo import prepare

TOLERANCE = 1e-4  # in probability
LOG_TOLERANCE = 1e-3  # in log probability, as a share of the largest logit or of MODEST
MODEST = 30.0  # past this logit, float32 rounding alone can move a near tie by more than TOLERANCE
FLOOR = 1e-30  # frameworks round smaller probabilities each in their own way
SIGMOID_FLOOR = 1e-4  # ONNX Runtime's sigmoid is only within 1e-7 of the true one, however small that is
HALF_SLACK = 20  # on LOG_TOLERANCE, for a source that can only be run in half precision


@dataclass(frozen=True)
class Original:
    """A source model as ONNX, and a way to run it in its own framework."""

    proto: onnx.ModelProto
    run: Callable[[Array], Array]  # takes any number of photos, in the model's own layout and type
    dtype: np.dtype[np.generic]
    half: bool = False  # whether `run` computes in half precision


def prove(imported: Imported, original: Original) -> None:
    """What the pixels should be is not known yet, so it is tried with both 0-255 and 0-1."""
    photos = np.stack([prepare(leaf, imported.graph.input) for leaf in draw_leaves(2, seed=2)])
    values = photos
    if imported.grey:
        values = photos[..., 1:2]
        photos = values.repeat(3, axis=3)
    if imported.channels_first:
        values = values.transpose(0, 3, 1, 2)
    scales = (1.0, 1 / 255) if original.dtype.kind == "f" else (1.0,)
    expected = original.run(np.concatenate([values * scale for scale in scales]).astype(original.dtype))
    graphs = (with_scaling(imported.graph, np.full(3, scale), np.zeros(3)) for scale in scales)
    compare(imported, np.concatenate([logits(graph, photos) for graph in graphs]), expected, original.half)


def compare(imported: Imported, ours: Array, expected: Array, half: bool = False) -> None:
    """`ours` are the graph's logits, and `expected` the source's outputs, for the same photos."""
    expected = expected.reshape(len(ours), -1)
    finite = np.isfinite(expected).all(axis=1)  # pixels on the wrong scale may overflow
    if not finite.any():
        raise InputError(
            "The model answers NaN or infinity for every photo: its training diverged, or its weights are "
            "damaged. Give an earlier checkpoint."
        )
    ours = ours[finite]
    got, wanted = (_log_probabilities(imported, each) for each in (imported.outputs(ours), expected[finite]))
    largest = np.abs(ours).max(axis=1, keepdims=True)
    error = np.abs(np.exp(got) - np.exp(wanted))
    # Logarithms still tell two models apart where both answer exactly 0 and 1.
    alike = np.abs(got - wanted) <= LOG_TOLERANCE * (HALF_SLACK if half else 1) * np.maximum(largest, MODEST)
    if not (alike & ((error <= TOLERANCE) | (largest > MODEST) | half)).all():
        raise EdgeleafError(
            f"The imported graph differs from the source model by {error.max():.2g} in probability and "
            f"{np.abs(got - wanted).max():.2g} in its logarithm, so nothing was exported. Check that the "
            "model was not saved in training mode; if it was not, report this as a fault in edgeleaf."
        )


def _log_probabilities(imported: Imported, outputs: Array) -> Array:
    values = outputs.reshape(len(outputs), -1).astype(np.float64)
    if imported.ending not in ("softmax", "sigmoid"):
        values = scipy.special.expit(values) if imported.single else scipy.special.softmax(values, axis=1)
    logs: Array = np.log(np.maximum(values, SIGMOID_FLOOR if imported.ending == "sigmoid" else FLOOR))
    return logs


def in_batches(run: Callable[[Array], Array], batch: int) -> Callable[[Array], Array]:
    """For a model that takes exactly `batch` photos at once."""

    def run_all(photos: Array) -> Array:
        filled = np.resize(photos, (-(-len(photos) // batch), batch, *photos.shape[1:]))
        return np.concatenate([run(each).reshape(batch, -1) for each in filled])[: len(photos)]

    return run_all
