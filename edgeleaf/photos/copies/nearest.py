"""Nearest neighbours by dot product, approximate once the vectors are many."""

import numpy as np
from numpy.typing import NDArray

from edgeleaf_runtime.parallel import in_order

CELL = 1500  # vectors compared with one another
BLOCK = 256  # rows of scores that stay in the processor's cache


def nearest(vectors: NDArray[np.int8], owners: NDArray[np.intp], count: int) -> NDArray[np.int32]:
    """For each vector, the `count` closest that have another owner, or -1 where there are too few."""
    found = np.full((len(vectors), count), -1, np.int32)
    cells = _cells(vectors)
    order = np.argsort(cells, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(cells[order])) + 1)
    # Identical vectors pile up in one cell, and comparing them all would take quadratic time.
    parts = [part for cell in parts for part in np.array_split(cell, len(cell) // (8 * CELL) + 1)]

    def search(members: NDArray[np.intp]) -> None:
        points, owner = vectors[members].astype(np.float32), owners[members].astype(np.int32)
        columns = points.T.copy()
        for start in range(0, len(members), BLOCK):
            block = slice(start, start + BLOCK)
            scores = points[block] @ columns
            np.copyto(scores, -np.inf, where=owner[block, None] == owner)
            rows = np.arange(len(scores))
            for rank in range(count):
                best = scores.argmax(1)
                found[members[block], rank] = np.where(np.isfinite(scores[rows, best]), members[best], -1)
                scores[rows, best] = -np.inf

    list(in_order(search, parts))
    return found


def unit_bytes(vectors: NDArray[np.floating]) -> NDArray[np.int8]:
    """Rows of equal length in a quarter of the memory; their dot products are exact in float32."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9
    scaled: NDArray[np.int8] = np.rint(vectors * (254 / lengths)).clip(-127, 127).astype(np.int8)
    return scaled


def _cells(vectors: NDArray[np.int8]) -> NDArray[np.intp]:
    """Spherical k-means, fitted on evenly spaced samples so that it needs no seed."""
    count = len(vectors) // CELL
    if count < 4:
        return np.zeros(len(vectors), np.intp)
    sample = vectors[:: CELL // 50]
    centres = vectors[::CELL][:count]
    for _ in range(4):
        sums = centres.astype(np.float32)
        np.add.at(sums, _closest(sample, centres), sample.astype(np.float32))
        centres = unit_bytes(sums)
    return _closest(vectors, centres)


def _closest(vectors: NDArray[np.int8], centres: NDArray[np.int8]) -> NDArray[np.intp]:
    columns = centres.T.astype(np.float32)
    starts = range(0, len(vectors), BLOCK)
    return np.concatenate(
        [(vectors[at : at + BLOCK].astype(np.float32) @ columns).argmax(1) for at in starts]
    )
