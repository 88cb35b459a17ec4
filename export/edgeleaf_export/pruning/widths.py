"""Decide which channels and branches go: always the step that loses least for the time that it saves."""

from collections.abc import Callable

import numpy as np

from edgeleaf_export.ir import Array, Graph
from edgeleaf_export.ir.channels import WIDTH_STEP, Channels, keep_channels
from edgeleaf_export.targets.costs import OUTPUT_TILE, Work

# Each is a function of a graph's Work and of widths [..., layers].
Measure = Callable[[Work, Array], Array]


def choose_channels(
    graph: Graph,
    channels: Channels,
    importance: Array,
    cost: Measure,
    load: Measure,
    limit: float,
    least: float = 0.0,
) -> Array:
    """A mask of the ids to keep. It saves `cost` until `load` is down to `limit`, or nothing more can go.

    A step that takes `load` under `least` is taken only if every other does.
    """
    work, keep = Work(graph), np.ones(channels.count, bool)
    groups = [group[np.argsort(-importance[group], kind="stable")] for group in channels.groups]
    # How many times each group appears in each layer's output.
    counts = np.array(
        [[(channels.ids[layer.name] == group[0]).sum() for layer in graph.layers] for group in groups]
    )
    copies = [int(each[each > 0].min()) for each in counts]  # over 1 where ids are a convolution's groups
    # The loss from keeping only a group's first n channels.
    losses = [np.append(np.cumsum(importance[group][::-1])[::-1], 0) for group in groups]
    # For each group that can go whole, the layers that would remain.
    remains = {
        index: layers
        for index, group in enumerate(groups)
        if (layers := _remains(graph, channels, ~np.isin(np.arange(channels.count), group))) is not None
    }
    sizes, widths = [len(group) for group in groups], work.widths

    while load(work, widths) > limit:
        moves = [
            (index, size)
            for index, now in enumerate(sizes)
            if now and (widths * counts[index]).any()
            for size in [*_narrower(now, copies[index]), *([0] if index in remains else [])]
        ]
        if not moves:
            break
        after = np.stack([widths - (sizes[index] - size) * counts[index] for index, size in moves])
        after = (
            after * (widths > 0) * np.stack([widths > 0 if size else remains[index] for index, size in moves])
        )
        loss = np.array([losses[index][size] - losses[index][sizes[index]] for index, size in moves])
        price = (loss + 1e-12) / np.maximum(cost(work, widths) - cost(work, after), 1e-12)
        best = int(np.lexsort([price, np.maximum(least - load(work, after), 0)])[0])
        index, size = moves[best]
        fewer = keep.copy()
        fewer[groups[index][size:]] = False
        if not size and _remains(graph, channels, fewer) is None:  # its last sibling branch has gone
            del remains[index]
            continue
        keep, widths, sizes[index] = fewer, after[best], size
    return keep


def _narrower(size: int, copies: int) -> list[int]:
    """The next widths down that fill the kernels' tiles. Half a tile still saves work in the readers."""
    tile, least = (max(each // copies, 1) for each in (OUTPUT_TILE, WIDTH_STEP))
    whole = (size - 1) // tile * tile
    return [whole] if whole else [least] if size > least else []


def _remains(graph: Graph, channels: Channels, keep: Array) -> Array | None:
    """Which layers remain with only these channels; None if the graph would not hold together."""
    smaller = keep_channels(graph, channels, keep)
    return None if smaller is None else np.array([layer.name in smaller for layer in graph.layers])
