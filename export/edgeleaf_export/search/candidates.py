"""A graph in its final precision, and the steps that made it."""

from dataclasses import dataclass

from edgeleaf_export.ir import Graph
from edgeleaf_export.validation.gate import Judgement

Stage = tuple[str, Graph]
Stages = tuple[Stage, ...]


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    stages: Stages  # the last is the model
    pruned: bool = True
    number: int = 1  # its place among those tried

    @property
    def graph(self) -> Graph:
        return self.stages[-1][1]


Judged = dict[Candidate, Judgement]
