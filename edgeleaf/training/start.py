"""Start a head as the best linear classifier of its features, so that few steps are needed.

Gates begin level and mixing layers as the identity. The solved logits then pass through each dense layer in a
pair of units, since f(z) - f(-z) = z for ReLU and Swish. The other units keep their random weights.
"""

from typing import Any

import keras
import numpy as np
from keras import layers

from edgeleaf.models.design import GATE, MIX, READER
from edgeleaf.models.network import Network
from edgeleaf.training.feed import Feed, truth_of
from edgeleaf.training.history import Check
from edgeleaf.training.solving import solve_softmax
from edgeleaf_export import Array

NORM_PHOTOS = 256


def solve_head(network: Network, feed: Feed) -> list[Check]:
    """`feed` gives the network's taps."""
    for layer in network.head:
        if layer.name.endswith(GATE):
            layer.set_weights([np.zeros_like(weight) for weight in layer.get_weights()])
        elif layer.name.endswith(MIX):
            layer.kernel.assign(np.eye(layer.filters).reshape(layer.kernel.shape))
    marked = [layer for layer in network.head if layer.name.endswith(READER)]
    readers = marked or network.head[-1:]
    train, val = (_pooled(network, feed, readers, views) for views in (feed.train, feed.val))
    # Maps from different depths differ in scale, and the solver gives all its features one penalty.
    spreads = [float(part.std(0).mean()) or 1.0 if marked[1:] else 1.0 for part in train]
    scale = np.repeat(np.array(spreads, np.float32), [part.shape[1] for part in train])
    weights = np.tile(feed.weights, feed.copies + 1) if feed.recipe.balanced else None
    features, val_features = (np.hstack(parts) / scale for parts in (train, val))
    solution = solve_softmax(features, truth_of(feed.train), val_features, truth_of(feed.val), weights)
    kernel, bias = solution.kernel / scale[:, None], solution.bias
    after = network.head[max(map(network.head.index, readers)) + 1 :]
    *hidden, (last,) = [readers, *([layer] for layer in after if isinstance(layer, layers.Dense))]
    for side_by_side in hidden:
        kernel, bias = _carry(side_by_side, kernel, bias)
    last.set_weights([kernel, bias])
    _level_norms(network, feed)
    return solution.history


def _pooled(network: Network, feed: Feed, readers: list[Any], views: list[Any]) -> list[Array]:
    """Each reader's input, averaged over its pixels."""
    if len(network.head) == 1:
        return feed.inputs(views)
    batches = [
        [each.reshape(len(each), -1, each.shape[-1]).mean(1) for each in keras.tree.flatten(batch)]
        for batch in feed.answers(keras.Model(network.taps, [layer.input for layer in readers]), views)
    ]
    return [np.concatenate(parts) for parts in zip(*batches, strict=True)]


def _carry(side_by_side: list[Any], kernel: Array, bias: Array) -> tuple[Array, Array]:
    """Put the logits in these summed layers' first units. Gives the weights that read them off again."""
    units = side_by_side[0].kernel.shape[-1]
    # With more classes than pairs of units, the strongest directions go through.
    turn = np.linalg.svd(kernel, full_matrices=False)[2][: units // 2]
    pairs = np.hstack([turn.T, -turn.T])
    carried, row = pairs.shape[1], 0
    for layer in side_by_side:
        weights = layer.get_weights()
        rows = weights[0].shape[-2]
        weights[0][..., :carried] = kernel[row : row + rows] @ pairs
        if layer.use_bias:
            weights[1][:carried] = bias @ pairs
        layer.set_weights(weights)
        row += rows
    return np.pad(pairs.T, ((0, units - carried), (0, 0))), bias - bias @ turn.T @ turn


def _level_norms(network: Network, feed: Feed) -> None:
    """A new batch norm does nothing. Keep that so, once it holds its input's statistics."""
    norms = [layer for layer in network.head if isinstance(layer, layers.BatchNormalization)]
    if not norms:
        return
    chosen = np.random.default_rng(feed.seed).permutation(len(feed.train))[:NORM_PHOTOS]
    moments = [
        keras.ops.moments(norm.input, list(range(norm.input.ndim - 1)), keepdims=True) for norm in norms
    ]
    probe = keras.Model(network.taps, keras.tree.flatten(moments))
    batches = list(feed.answers(probe, [feed.train[place] for place in chosen]))
    for place, norm in enumerate(norms):
        means, variances = (np.array([each[2 * place + part].ravel() for each in batches]) for part in (0, 1))
        mean, variance = means.mean(0), variances.mean(0) + means.var(0)
        gain = np.sqrt((variance + norm.epsilon) / (1 + norm.epsilon))
        norm.set_weights([gain, mean / np.sqrt(1 + norm.epsilon), mean, variance])
