"""What a graph's first layers say about the values that it wants."""

import numpy as np

from edgeleaf_export.frontends.preprocessing.scales import RAW, UNIT, Preprocessing, Scale
from edgeleaf_export.ir import BOUNDS, INPUT, Array, Graph, Layer

CONTRAST = 50  # the deviation of a photo's pixels, roughly
# From black to white, normalised values span 1 for 0-1, 2 for -1..1 and 4.4 for ImageNet's.
SPANS = (0.9, 12.0)
STANDARDISED = 2.5  # the least span of values whose deviation is 1
FAINT, LOUD = 0.05, 5.0


def scale_inside(graph: Graph) -> Scale | None:
    """The scale to feed a graph that goes on to normalise the values itself."""
    gain, shift, _ = _opening(graph)
    if np.allclose(gain, 1, atol=0.01):  # Caffe's way is only to subtract a mean colour
        return RAW if (np.abs(shift + 128) < 64).all() else None
    for scale in RAW, UNIT:
        span = gain * 255 / scale.deviation[0]
        if ((SPANS[0] <= span) & (span <= SPANS[1]) & (np.abs(shift) <= span)).all():
            return scale
    return None


def scales_twice(graph: Graph, preprocessing: Preprocessing) -> bool:
    """Whether the preprocessing feeds a graph that normalises its values anything but what it normalises."""
    if (inside := scale_inside(graph)) is None:
        return False
    scale, offset = preprocessing.arithmetic()
    if np.allclose([scale * inside.deviation[0], offset], [[1], [0]], atol=0.01):
        return False
    # A leading batch norm learns to standardise whatever it was fed, and its gains differ by channel.
    gain, shift, _ = _opening(graph)
    scale, offset = scale[: len(gain)], offset[: len(gain)]
    span, middle = gain * scale * 255, gain * (scale * 127.5 + offset) + shift
    standardised = ((span >= STANDARDISED) & (span <= SPANS[1]) & (np.abs(middle) <= span / 5)).all()
    return not (standardised and len(np.unique(gain)) == len(gain))


def misfit(graph: Graph, preprocessing: Preprocessing) -> bool:
    """Whether the first convolution's biases would drown a photo, or a photo would overrun its ceiling."""
    gain, _, conv = _opening(graph)
    if conv.op != "conv":
        return False
    contrast = CONTRAST * np.abs(gain).mean() * preprocessing.arithmetic()[0].mean()
    signal = contrast * np.linalg.norm(conv.weight.reshape(len(conv.weight), -1), axis=1).mean()
    return bool(signal < FAINT * np.abs(conv.bias).mean() or signal > LOUD * BOUNDS[conv.activation][1])


def _opening(graph: Graph) -> tuple[Array, Array, Layer]:
    """The gain and shift that a grey pixel gets, for each channel, and the first layer that does more."""
    gain, shift, layer = np.ones(3), np.zeros(3), graph[INPUT]
    while graph.users[layer.name]:
        layer = graph.users[layer.name][0]
        if layer.op == "resize":
            continue
        mixes_colours = layer.op == "conv" and layer.pointwise and len(layer.weight) <= 3
        if layer.activation or not (layer.is_affine or mixes_colours):
            break
        matrix = layer.weight[:, 0, 0] if mixes_colours else np.diag(layer.weight.ravel())
        gain, shift = matrix @ gain, matrix @ shift + layer.bias
    return gain, shift, layer
