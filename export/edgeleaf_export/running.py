"""Run a whole graph, or a written model, over many photos on every core."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from edgeleaf_export.graph import Array, Graph
from edgeleaf_export.writers.onnx import probe_onnx
from edgeleaf_runtime.engines import (
    ENGINES,
    Model,
    import_openvino,
    onnxruntime_model,
    onnxruntime_session,
    open_openvino,
    openvino_model,
    probabilities_of,
)
from edgeleaf_runtime.parallel import WORKERS

Runner = Callable[[Array], Array]


def _spread(runners: Sequence[Runner], photos: Array) -> Array:
    """One single-threaded runner per core, which beats one threaded runner at a batch of 1."""
    results: dict[int, Array] = {}
    pending, stop = iter(range(len(photos))), threading.Event()

    def work(run: Runner) -> None:
        for index in pending:
            if stop.is_set():
                return
            results[index] = run(np.ascontiguousarray(photos[index : index + 1]))

    with ThreadPoolExecutor(len(runners)) as pool:
        try:
            list(pool.map(work, runners))
        finally:
            stop.set()  # so that Ctrl-C does not wait for the rest
    return np.stack([results[index] for index in range(len(photos))])


def pooled(graph: Graph, names: Sequence[str]) -> Runner:
    """Gives the named tensors, each averaged over its pixels, side by side: [photos, channels]."""
    session = onnxruntime_session(probe_onnx(graph, names), threads=1)
    return side_by_side([onnxruntime_model(session)] * WORKERS)


def roughly_pooled(graph: Graph, names: Sequence[str]) -> Runner:
    """As `pooled`, in bfloat16 where the processor has it: twice as fast, and closer than int8 will be."""
    return on_openvino([probe_onnx(graph, names)], rough=True)


def on_openvino(files: Sequence[bytes], rough: bool = False) -> Runner:
    """Gives a float model's outputs side by side. It is compiled once, and runs a photo on each core."""
    core = import_openvino().Core()
    in_bf16 = rough and "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    settings = {
        "INFERENCE_PRECISION_HINT": "bf16" if in_bf16 else "f32",
        "ENABLE_CPU_PINNING": False,
        "INFERENCE_NUM_THREADS": WORKERS,
        "NUM_STREAMS": WORKERS,
    }
    compiled = core.compile_model(core.read_model(*files), "CPU", settings)
    return side_by_side([openvino_model(compiled) for _ in range(WORKERS)])


def side_by_side(copies: Sequence[Model]) -> Runner:
    """Gives all of a model's outputs for each photo, in one row."""

    def run(model: Model, photo: Array) -> Array:
        return np.concatenate(model(photo), 1).ravel()

    return partial(_spread, [partial(run, model) for model in copies])


def logits(graph: Graph, photos: Array) -> Array:
    return pooled(graph, [graph.output.name])(photos)


def on_engine(engine: str, files: Sequence[bytes]) -> Runner:
    """Gives a written model's answers on its real engine, as the logarithms of its probabilities."""
    load = open_openvino if engine == "openvino" else ENGINES[engine].open  # with no hint, as a user's would
    copies = [probabilities_of(load(files, 1)) for _ in range(WORKERS)]
    return lambda photos: np.log(np.maximum(_spread(copies, photos), np.finfo(np.float32).tiny))
