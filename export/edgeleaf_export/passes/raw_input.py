"""Let the first convolution read the photo's own bytes."""

from dataclasses import replace

import numpy as np

from edgeleaf_export.graph import INPUT, Graph
from edgeleaf_export.passes.rewrite import rewrite
from edgeleaf_export.passes.simplify import absorb_affine


def read_raw_input(graph: Graph) -> Graph:
    """Move the normalisation into the first convolution, which saves an int8 model a pass and a rounding.

    It is exact except along the padded border, where one grey stands in for the mean colour: an int8 tensor
    has a single zero point.
    """
    (norm, *others) = graph.users[INPUT]
    if others or not norm.is_affine or norm.activation or not norm.weight.all():
        return graph
    (conv, *others) = graph.users[norm.name]
    mean = -norm.bias / norm.weight.ravel() + graph[INPUT].offset
    if others or conv.op != "conv" or not ((mean >= 0) & (mean <= 255)).all():
        return graph
    offset = round(float(mean.mean()))
    remainder = norm.weight.ravel() * (offset - mean)
    bias = conv.bias + conv.weight.sum((1, 2)) @ remainder
    changes = {
        INPUT: replace(graph[INPUT], offset=offset),
        norm.name: replace(norm, bias=np.zeros(3, np.float32)),
        conv.name: replace(conv, bias=bias.astype(np.float32)),
    }
    return rewrite(graph.replacing(changes), [absorb_affine])
