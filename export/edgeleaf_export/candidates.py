"""A graph in its final precision, written out and judged on the real engines."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from edgeleaf_export.evidence import Evidence
from edgeleaf_export.gate import FAILED, Judgement
from edgeleaf_export.graph import Array, Graph
from edgeleaf_export.lockstep import affordable
from edgeleaf_export.passes.equalize import equalize
from edgeleaf_export.passes.int8_kernels import suit_int8_kernels
from edgeleaf_export.running import on_engine
from edgeleaf_export.writers.onnx import write_onnx
from edgeleaf_export.writers.openvino import write_openvino
from edgeleaf_export.writers.tflite import beyond_tflite, write_tflite

CALIBRATION, FEWEST = 192, 64  # photos: fewer where tensors are large, but each gives a vector one sample

# Engine -> the contents of its files, given a graph and whether float weights are stored as float16.
WRITERS: dict[str, Callable[[Graph, bool], list[bytes]]] = {
    "litert": lambda graph, half: [write_tflite(graph, half)],
    "openvino": lambda graph, half: list(write_openvino(graph, half)),
    "onnxruntime": lambda graph, half: [write_onnx(graph, half)],
}
Stage = tuple[str, Graph]


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    stages: tuple[Stage, ...]  # how it was made; the last is the model
    answers: dict[str, Array]  # each engine's, on the gate's views
    number: int = 1  # its place among those tried
    doubt: str = ""  # a reason beside its accuracy not to choose it

    @property
    def graph(self) -> Graph:
        return self.stages[-1][1]

    def judgement(self, evidence: Evidence) -> Judgement:
        """That of the engine on which it does worst."""
        each = [evidence.judge(logits, self.number) for logits in self.answers.values()]
        worst = max(each, key=lambda one: (one.verdict == FAILED, not one.safe, one.drop.points))
        return replace(worst, safe=False, cause=self.doubt) if self.doubt and worst.safe else worst


def first_engine(graph: Graph) -> str:
    """The engine on which a graph is judged before the others."""
    return "onnxruntime" if beyond_tflite(graph) else "litert"


def answers_on(engines: Iterable[str], graph: Graph, half: bool, evidence: Evidence) -> dict[str, Array]:
    runners = {engine: on_engine(engine, WRITERS[engine](graph, half)) for engine in engines}
    return dict(zip(runners, evidence.sit(graph, list(runners.values())), strict=True)) if runners else {}


def ready_for_int8(graph: Graph, evidence: Evidence) -> tuple[Graph, Array]:
    """The graph, equalized, and the photos to calibrate it on."""
    count = CALIBRATION if evidence.labelled else len(evidence.splits.train)
    photos = evidence.calibration(graph, count)
    photos = photos[: max(len(affordable(graph, photos)), FEWEST)]
    return equalize(suit_int8_kernels(graph), photos), photos
