"""Quantize one layer's weights."""

from dataclasses import replace

import numpy as np
import scipy.linalg

from edgeleaf_export.execution.reconstruction import by_group
from edgeleaf_export.ir import Array, Layer, QuantParams

# Without VNNI, x86 engines add two neighbouring products in 16 bits. With inputs up to 255, that cannot
# overflow while the two weights sum to 128 or less, which costs far less than 7-bit weights would.
PAIR_LIMIT = 128
DAMPING = 0.05
BLOCK = 64
MAX_ADAPTIVE = 4608  # weights per output channel: the work of adaptive rounding grows with their cube


def quantize_weights(layer: Layer, windows: Array, source: QuantParams) -> Layer:
    assert layer.quant is not None
    weight = layer.weight.reshape(len(layer.weight), -1)
    scale = np.abs(weight).max(1) / 127
    if layer.combines:
        scale = np.maximum(scale, np.abs(weight[:, 1:] + weight[:, :-1]).max(1, initial=0) / (PAIR_LIMIT - 1))
    # A near-dead channel still needs its bias to fit 32 bits, and a rescale that the kernels can express.
    least = np.maximum((np.abs(layer.bias) + 255 * layer.quant.scale) / 2**29, layer.quant.scale / 2**22)
    scale = np.maximum(scale, least / source.scale).astype(np.float32)
    steps = weight / scale[:, None]
    if layer.combines and weight.shape[1] <= min(MAX_ADAPTIVE, 4 * len(windows)):
        codes = np.vstack(
            [*map(_round_adaptively, np.split(steps, layer.groups), by_group(layer, windows), strict=True)]
        )
    else:
        codes = np.rint(steps)
    return replace(layer, weight=(codes * scale[:, None]).reshape(layer.weight.shape), weight_scale=scale)


def _round_adaptively(steps: Array, rows: Array) -> Array:
    """Round one input's weights at a time, passing each error on to the inputs correlated with it (GPTQ)."""
    centred = rows - rows.mean(0)
    gram = centred.T @ centred
    gram[np.diag_indices_from(gram)] += DAMPING * gram.diagonal().mean() + 1e-6
    # With gram = U U', U upper triangular, the best value for column j given the errors before it
    # is its own plus errors @ U[:j, j] / U[j, j].
    upper = scipy.linalg.cholesky(gram[::-1, ::-1], lower=True, check_finite=False)[::-1, ::-1]
    carry = np.ascontiguousarray((upper / upper.diagonal()).T, np.float32)
    columns = np.ascontiguousarray(steps.T)
    errors, codes = np.zeros_like(columns), np.zeros_like(columns)
    previous = np.zeros_like(columns[0])
    for start in range(0, len(columns), BLOCK):
        block = columns[start : start + BLOCK] + carry[start : start + BLOCK, :start] @ errors[:start]
        for index, column in enumerate(block, start):
            code = np.rint(column + carry[index, start:index] @ errors[start:index])
            code = np.minimum(np.maximum(code + previous, -PAIR_LIMIT), PAIR_LIMIT) - previous
            code = np.minimum(np.maximum(code, -127), 127) * (columns[index] != 0)  # zeroed weights stay so
            codes[index] = previous = code
            errors[index] = columns[index] - code
    return codes.T
