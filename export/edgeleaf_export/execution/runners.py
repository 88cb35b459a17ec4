"""Run a whole graph, or a written model, over many photos on every core."""

import timeit
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from edgeleaf_export.ir import INPUT, Array, Graph, Layer
from edgeleaf_export.targets.onnx import probe_onnx
from edgeleaf_export.targets.writers import WRITERS, first_engine
from edgeleaf_runtime import engines
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.measuring.candidate import noise
from edgeleaf_runtime.measuring.job import SETTLE_SECONDS, Protocol
from edgeleaf_runtime.measuring.timing import time_in_turn
from edgeleaf_runtime.parallel import WORKERS, in_order
from edgeleaf_runtime.pool import Pool

# edgeleaf bench times properly.
BRIEF = Protocol(warmup_runs=2, turn_runs=4, runs=12, seconds=0.0, settle_seconds=SETTLE_SECONDS)
PROBE_WIDTH = 1024
Runner = Callable[[Array], Array]  # from photos to a row for each; threads may share one


def _runner(load: Callable[[], engines.Model], outputs: int | None = None) -> Runner:
    """A model's first few outputs side by side. A single-threaded copy on each core beats a threaded one."""
    copies = Pool(load, WORKERS)

    def run(photo: Array) -> Array:
        return np.concatenate(copies.run(np.ascontiguousarray(photo[None]))[:outputs], 1).ravel()

    return lambda photos: np.stack(list(in_order(run, photos, WORKERS)))


def pooled(graph: Graph, names: Sequence[str]) -> Runner:
    """Gives the named tensors, each averaged over its pixels, side by side: [photos, channels]."""
    session = engines.onnxruntime_session(probe_onnx(graph, names), threads=1)
    return _runner(partial(engines.onnxruntime_model, session))


def roughly_pooled(graph: Graph, names: Sequence[str]) -> Runner:
    """As `pooled`, in bfloat16 where the processor has it: twice as fast, and closer than int8 will be."""
    return on_openvino([probe_onnx(graph, names)], rough=True)


def has_bf16() -> bool:
    return "BF16" in engines.import_openvino().Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def rough_speed() -> float:
    """The multiply-adds a second that this machine gives a rough model of wide layers."""
    layers = [Layer(INPUT, "input")]
    for inputs in 3, *[PROBE_WIDTH] * 4:
        weight = np.full((PROBE_WIDTH, 1, 1, inputs), 1 / inputs, np.float32)
        layers.append(Layer(str(len(layers)), "conv", (layers[-1].name,), weight, weight[:, 0, 0, 0]))
    graph, photos = Graph(Resize(16, 16), tuple(layers)), np.ones((4 * WORKERS, 16, 16, 3), np.uint8)
    run = roughly_pooled(graph, [graph.output.name])
    return len(photos) * graph.multiply_adds / min(timeit.repeat(lambda: run(photos), repeat=5, number=1))


def on_openvino(files: Sequence[bytes], rough: bool = False, outputs: int | None = None) -> Runner:
    """Gives a float model's outputs side by side. It is compiled once, and runs a photo on each core."""
    core = engines.import_openvino().Core()
    in_bf16 = rough and has_bf16()
    settings = {
        "INFERENCE_PRECISION_HINT": "bf16" if in_bf16 else "f32",
        "ENABLE_CPU_PINNING": False,
        "INFERENCE_NUM_THREADS": WORKERS,
        "NUM_STREAMS": WORKERS,
    }
    return _runner(
        partial(engines.openvino_model, core.compile_model(core.read_model(*files), "CPU", settings)), outputs
    )


def logits(graph: Graph, photos: Array) -> Array:
    return pooled(graph, [graph.output.name])(photos)


def all_outputs(engine: str, files: Sequence[bytes], outputs: int | None = None) -> Runner:
    """Gives a written model's probabilities and any familiarity, with no hint that a user might omit."""
    load = engines.open_openvino if engine == "openvino" else engines.ENGINES[engine].open
    return _runner(partial(load, files, 1), outputs)


def on_engine(engine: str, files: Sequence[bytes]) -> Runner:
    """Gives a written model's answers on its real engine, as the logarithms of its probabilities."""
    run = all_outputs(engine, files, 1)
    return lambda photos: log_of(run(photos))


def median_ms(engine: str, models: Sequence[tuple[Resize, Sequence[bytes]]]) -> list[float]:
    load = engines.ENGINES[engine].load
    calls = [partial(load(files, 1), noise((1, size.height, size.width, 3))) for size, files in models]
    return [float(np.median(samples)) for samples in time_in_turn(calls, BRIEF)]


def written(graph: Graph, half: bool = False) -> tuple[str, list[bytes]]:
    """The graph's first engine, and its files for that."""
    return first_engine(graph), WRITERS[first_engine(graph)](graph, half)


def log_of(probabilities: Array) -> Array:
    return np.asarray(np.log(np.maximum(probabilities, np.finfo(np.float32).tiny)))
