"""A teacher is anything that maps photos to scores. Distillation, scoring and the gate need no more."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from edgeleaf_export.cache import cache_folder, remember
from edgeleaf_export.data.views import View, over
from edgeleaf_export.execution.runners import Runner, on_engine, pooled, roughly_pooled
from edgeleaf_export.ir import Array, Graph
from edgeleaf_export.ir.storage import graph_to_bytes
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.package import sha256


class Teacher(Protocol):
    @property
    def labels(self) -> tuple[str, ...]: ...

    @property
    def input(self) -> Resize: ...

    @property
    def fingerprint(self) -> str:
        """Differs between any two teachers that may answer differently."""

    @property
    def logits(self) -> Runner:
        """From uint8 RGB photos of the input's size to a score for each label."""

    @property
    def features(self) -> Runner | None:
        """From the same photos to the vector that its classifier reads, where that is known."""


@dataclass(frozen=True)
class GraphTeacher:
    """A model that the compiler has imported, and so can also prune."""

    graph: Graph
    labels: tuple[str, ...]
    rough: bool = False  # may compute in bfloat16, which will do for teaching and never for judging

    @property
    def input(self) -> Resize:
        return self.graph.input

    @cached_property
    def fingerprint(self) -> str:
        return f"{sha256(graph_to_bytes(self.graph))} {self.rough}"

    @cached_property
    def logits(self) -> Runner:
        return (roughly_pooled if self.rough else pooled)(self.graph, [self.graph.output.name])

    @cached_property
    def features(self) -> Runner:
        return pooled(self.graph, self.graph.output.inputs)


@dataclass(frozen=True)
class OnnxTeacher:
    """A model that the compiler cannot import, such as a transformer."""

    model: bytes  # takes and gives what a package's model.onnx does: uint8 [1, H, W, 3], and probabilities
    labels: tuple[str, ...]
    input: Resize
    features = None

    @cached_property
    def fingerprint(self) -> str:
        return sha256(self.model)

    @cached_property
    def logits(self) -> Runner:
        return on_engine("onnxruntime", [self.model])


def graph_of(teacher: Teacher) -> Graph | None:
    return teacher.graph if isinstance(teacher, GraphTeacher) else None


def cached_logits(teacher: Teacher, views: Sequence[View]) -> Array:
    """They are the slowest thing in an export, so they are kept for the next."""

    def run(photos: Array) -> Array:
        key = teacher.fingerprint, sha256(photos.tobytes())
        data = remember(cache_folder("answers"), key, lambda: teacher.logits(photos).astype("f4").tobytes())
        return np.frombuffer(data, np.float32).reshape(len(photos), -1)

    return over(views, teacher.input, run)
