"""What it would cost the logits to lose each channel, once its readers were refitted."""

from collections import defaultdict

import numpy as np
from keras import ops

from edgeleaf_export.execution.gradients import gradients_at
from edgeleaf_export.ir import Array, Graph
from edgeleaf_export.ir.channels import Channels

PIXELS = 128  # sampled per batch for the correlations


def importance(graph: Graph, channels: Channels, photos: Array) -> Array:
    """For each channel id, the squared error that the logits would gain."""
    effects: dict[str, list[Array]] = defaultdict(list)
    pixels: dict[str, list[Array]] = defaultdict(list)
    for found in gradients_at(graph, photos, [each for each in graph.layers if each.mixes], at_input=True):
        values, gradient = found.inputs[0], found.gradient
        sums = [ops.sum(each, axis=(1, 2)) for each in (values * gradient, gradient)]
        effects[found.layer.name].append(ops.convert_to_numpy(ops.stack(sums)))
        rows = ops.reshape(values, (-1, values.shape[3]))
        pixels[found.layer.name].append(ops.convert_to_numpy(rows[:: len(rows) // PIXELS | 1]))
    total = np.zeros(channels.count)
    for name, parts in effects.items():
        rows = np.concatenate(pixels[name])
        weighted, plain = np.concatenate(parts, axis=1)
        # What replacing the channel by its mean would do, to first order.
        alone = ((weighted - plain * rows.mean(0)) ** 2).mean(0)
        np.add.at(total, channels.ids[graph[name].inputs[0]], _beyond_the_others(alone, rows))
    return total


def _beyond_the_others(alone: Array, rows: Array) -> Array:
    """Scale each channel's effect by the share of it that more important channels cannot predict.

    This is a Cholesky factorisation that always pivots on the largest effect left.
    """
    scaled = (rows - rows.mean(0)) / (rows.std(0) + 1e-12)
    shrink = len(rows) / (
        len(rows) + 2 * rows.shape[1]
    )  # few rows make channels look more alike than they are
    correlation = shrink * (scaled.T @ scaled) / len(rows)
    count = len(alone)
    factor, unexplained, result = np.zeros((count, count), np.float32), np.ones(count), np.zeros(count)
    waiting = np.ones(count, bool)
    for step in range(count):
        best = int(np.where(waiting, alone * unexplained, -1).argmax())
        result[best], waiting[best] = alone[best] * unexplained[best], False
        factor[step] = (correlation[best] - factor[:step, best] @ factor[:step]) / np.sqrt(unexplained[best])
        unexplained = np.maximum(unexplained - factor[step] ** 2, 1e-4)
    return result
