"""Run a whole graph, or a written model, over many photos on every core."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.special

from edgeleaf_export.graph import INPUT, Array, Graph
from edgeleaf_export.writers.onnx import probe_onnx
from edgeleaf_runtime.engines import ENGINES, onnxruntime_session

WORKERS = min(os.cpu_count() or 1, 8)


def softmax(values: Array) -> Array:
    result: Array = scipy.special.softmax(values, axis=-1)
    return result


def _spread(photos: Array, worker: Callable[[], Callable[[Array], Array]]) -> Array:
    """One single-threaded runner per core, which beats one threaded runner at a batch of 1."""
    runners = [worker() for _ in range(min(WORKERS, 1 + len(photos) // 16))]
    results: list[Array] = [np.zeros(0)] * len(photos)
    pending = list(range(len(photos)))

    def work(run: Callable[[Array], Array]) -> None:
        for index in _drain(pending):
            results[index] = run(np.ascontiguousarray(photos[index : index + 1]))

    with ThreadPoolExecutor(len(runners)) as pool:
        try:
            list(pool.map(work, runners))
        finally:
            pending.clear()  # so that Ctrl-C does not wait for the rest
    return np.stack(results)


def _drain(pending: list[int]) -> Iterable[int]:
    while True:
        try:
            yield pending.pop()
        except IndexError:
            return


def pooled(graph: Graph, photos: Array, names: Sequence[str]) -> list[Array]:
    """The named tensors, each averaged over its pixels: [photos, channels]."""
    session = onnxruntime_session(probe_onnx(graph, names), threads=1)
    joined = _spread(photos, lambda: lambda photo: np.concatenate(session.run(None, {INPUT: photo}), 1)[0])
    return np.split(joined, np.cumsum([graph.shapes[name][2] for name in names])[:-1], axis=1)


def logits(graph: Graph, photos: Array) -> Array:
    return pooled(graph, photos, [graph.output.name])[0]


def probabilities(engine: str, files: Sequence[bytes], photos: Array) -> Array:
    """What a written model answers on its real engine."""
    return _spread(photos, lambda: ENGINES[engine].load(files, 1))
