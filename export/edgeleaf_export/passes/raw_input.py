"""Let the first convolution read the photo's own bytes."""

from dataclasses import replace

import numpy as np

from edgeleaf_export.ir import INPUT, Graph
from edgeleaf_export.passes.rewrite import rewrite
from edgeleaf_export.passes.simplify import absorb_affine, mixes_colours

MAX_TINT = 32  # between the mean colour's channels; ImageNet's is 20


def read_raw_input(graph: Graph) -> Graph:
    """Move the normalisation into the first convolution, which saves an int8 model a pass and a rounding.

    It is exact except along the padded border, where one grey stands in for the mean colour: an int8 tensor
    has a single zero point.
    """
    (norm, *others) = graph.users[INPUT]
    if others or norm.activation or not (norm.is_affine or mixes_colours(graph, norm)):
        return graph
    readers, gain = graph.users[norm.name], norm.weight.sum((1, 2, 3), np.float64)
    if not (readers and gain.all()) or not all(each.mixes for each in readers):
        return graph
    mean = -norm.bias / gain + graph[INPUT].offset
    if mean.min() < 0 or mean.max() > 255 or np.ptp(mean) > MAX_TINT:
        return graph
    offset = round(float(mean.mean()))
    changes = {INPUT: replace(graph[INPUT], offset=offset), norm.name: replace(norm, bias=0 * norm.bias)}
    for conv in readers:
        bias = conv.bias + conv.weight.sum((1, 2)) @ (gain * (offset - mean))
        changes[conv.name] = replace(conv, bias=bias.astype(np.float32))
    return rewrite(graph.replacing(changes), [absorb_affine])
