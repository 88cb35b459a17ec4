"""Show that an imported graph answers as its source does."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import onnx
from scipy.special import expit, softmax

from edgeleaf_export.data.synthetic_leaves import draw_leaves
from edgeleaf_export.frontends.network import Network
from edgeleaf_export.ir import Array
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


def prove(network: Network, original: Original) -> Network:
    """What the pixels should be is not known yet, so it is tried with both 0-255 and 0-1."""
    photos = np.stack([prepare(leaf, network.graph.input) for leaf in draw_leaves(2, seed=2)])
    if original.dtype.kind == "f":
        photos = np.concatenate([photos, photos / 255])
    values = photos[..., 1:2] if network.grey else photos
    ours = np.stack([network.logits(each) for each in np.broadcast_to(values, photos.shape)])
    values = values.transpose(0, 3, 1, 2) if network.channels_first else values
    compare(network, ours, original.run(values.astype(original.dtype)), original.half)
    return network


def compare(network: Network, ours: Array, expected: Array, half: bool = False) -> None:
    """`ours` are the graph's logits, and `expected` the source's outputs, for the same photos."""
    expected = expected.reshape(len(ours), -1)
    finite = np.isfinite(expected).all(axis=1)  # pixels on the wrong scale may overflow
    if not finite.any():
        raise InputError(
            "The model answers NaN or infinity for every photo: its training diverged, or its weights are "
            "damaged. Give an earlier checkpoint."
        )
    ours = ours[finite]
    got = _log_probabilities(network, ours[:, 1:] - ours[:, :1] if network.single else ours, True)
    wanted = _log_probabilities(network, expected[finite], network.ending not in ("softmax", "sigmoid"))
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


def _log_probabilities(network: Network, values: Array, are_logits: bool) -> Array:
    values, sigmoid = values.astype(np.float64), network.ending == "sigmoid"
    if are_logits:
        values = (
            expit(values) if sigmoid or (network.single and not network.ending) else softmax(values, axis=1)
        )
    return np.asarray(np.log(np.maximum(values, SIGMOID_FLOOR if sigmoid else FLOOR)))


def in_batches(run: Callable[[Array], Array], batch: int) -> Callable[[Array], Array]:
    """For a model that takes exactly `batch` photos at once."""

    def run_all(photos: Array) -> Array:
        filled = np.resize(photos, (-(-len(photos) // batch), batch, *photos.shape[1:]))
        return np.concatenate([run(each).reshape(batch, -1) for each in filled])[: len(photos)]

    return run_all
