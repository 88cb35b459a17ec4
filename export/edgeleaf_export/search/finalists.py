"""The models that a search trains, converts and judges."""

import logging
from dataclasses import replace
from functools import cache, cached_property

from edgeleaf_export.deadline import Deadline
from edgeleaf_export.distillation.distillation_set import BATCH, DistillationSet
from edgeleaf_export.distillation.recovery import recover
from edgeleaf_export.execution.runners import on_engine, written
from edgeleaf_export.ir import Graph
from edgeleaf_export.pruning.sparsity import sparsify
from edgeleaf_export.quantization.quantize import quantize, ready_for_int8
from edgeleaf_export.rejection.fitting import outliers_caught
from edgeleaf_export.search.candidates import Candidate, Judged, Stages
from edgeleaf_export.search.checkpoints import Checkpoints
from edgeleaf_export.search.options import EFFORTS, Options
from edgeleaf_export.search.timetable import Timetable
from edgeleaf_export.targets.costs import Costs
from edgeleaf_export.validation.gate import FAILED, Judgement
from edgeleaf_export.validation.validator import Validator

log = logging.getLogger(__name__)

PHOTO_MS = 0.15  # augmenting a photo costs about as much as training a model of this latency on it
MAX_EPOCHS = 30
LEAST_TRAINING_SECONDS = 20
# A finalist must reject this share of synthetic outliers, or nearly as many as the unpruned model does.
OUTLIERS_CAUGHT, OUTLIER_SLACK = 0.85, 0.1


class Finalists:
    def __init__(
        self, validator: Validator, options: Options, costs: Costs, kept: Checkpoints, deadline: Deadline
    ) -> None:
        self.validator, self.data, self.options, self.costs = validator, validator.data, options, costs
        self.kept, self.effort, self.deadline = kept, EFFORTS[options.effort], deadline
        self.timetable = Timetable(validator.reference, self.data, len(options.formats))
        self.judged: Judged = {}
        self._caught = cache(lambda graph: outliers_caught(graph, self.data))

    def add(self, name: str, stages: Stages, share: float = 0.0, pruned: bool = True) -> Candidate:
        """Train the last stage for `share` of one finalist's effort, convert it and judge it."""
        log.info("%s: %s; %s", name, self.describe(stages[-1][1]), self.deadline)
        if self.options.sparsity:
            stages = self.kept.extend(stages, "Weights zeroed", self._sparsify)
        if share:
            stages = self._recovered(stages, share)
        stages = self.kept.extend(stages, self.options.precision, self._convert)
        finalist = Candidate(name, stages, pruned, 1 + sum(each.pruned for each in self.judged))
        judgement = self.judge(finalist.graph, finalist.number)
        if judgement.safe and (cause := self.blindness(finalist)):
            judgement = replace(judgement, safe=False, cause=cause)
        self.judged[finalist] = judgement
        log.info("  It %s", judgement.cause or f"passes, with a drop of {judgement.drop} points")
        for leader in self.ranked(only_safe=True)[:1]:
            log.info("Best so far: %s, %s", leader.name, self.describe(leader.graph))
        return finalist

    def ranked(self, only_safe: bool) -> list[Candidate]:
        """The smaller models that may ship: the safe ones from the fastest, then the rest by accuracy."""
        judged = {each: gate for each, gate in self.judged.items() if each.pruned and gate.verdict != FAILED}
        safe = [each for each in judged if judged[each].safe]
        rest = [] if only_safe else [each for each in judged if each not in safe]
        return [
            *sorted(safe, key=lambda each: self.costs.milliseconds(each.graph)),
            *sorted(rest, key=lambda each: judged[each].drop.points),
        ]

    def judge(self, graph: Graph, tried: int = 1) -> Judgement:
        """On one engine. This steers the search, and is not the package's verdict."""
        run = on_engine(*written(graph, self.options.precision == "float16"))
        return self.validator.evaluate([run], graph.input, tried)[0]

    def blindness(self, finalist: Candidate) -> str:
        """Pruning keeps what tells the classes apart, which may not tell a leaf from other things."""
        if not finalist.stages[1:-1] or (caught := self._caught(finalist.graph)) >= OUTLIERS_CAUGHT:
            return ""
        if caught >= (unpruned := self._caught(finalist.stages[0][1])) - OUTLIER_SLACK:
            return ""
        return f"rejects {caught:.0%} of synthetic non-leaf images, against {unpruned:.0%} unpruned"

    def deadline_for(self, graph: Graph) -> Deadline:
        """When work on this graph must end, to leave time to judge it and to finish the best model."""
        shipping = [*self.ranked(only_safe=True), *(each for each in self.judged if not each.pruned)]
        finishing = self.timetable.finishing(shipping[0].graph if shipping else graph)
        return self.deadline.less(self.timetable.judging(graph) + finishing)

    def has_time(self, graph: Graph, to_prune: bool = False) -> bool:
        """Whether to train this graph, or to prune it first, which takes twice as long as judging."""
        needed = LEAST_TRAINING_SECONDS + (2 * self.timetable.judging(graph) if to_prune else 0)
        return self.deadline_for(graph).left > needed

    def describe(self, graph: Graph) -> str:
        ms = self.costs.milliseconds(graph)
        return f"{graph.height} px, {graph.parameters / 1e6:.2f} M weights, about {ms:.2f} ms"

    @cached_property
    def distillation_set(self) -> DistillationSet:
        count = self.effort.photos // (1 if self.options.prune == "auto" else 4)
        return DistillationSet(self.validator.reference, [*self.data.train, *self.data.unlabelled], count)

    def _recovered(self, stages: Stages, share: float) -> Stages:
        # The stored costs, not the target's: this is about the machine that trains.
        photos = share * self.effort.training / (Costs().milliseconds(stages[-1][1]) + PHOTO_MS)
        steps = max(round(min(photos, share * MAX_EPOCHS * len(self.distillation_set)) / BATCH), 2)
        seed = self.options.seed * 1000 + len(stages)

        def train(graph: Graph) -> Graph:
            batches = self.distillation_set.batches(graph.input, seed)
            return recover(graph, batches, steps, self.deadline_for(graph))

        return self.kept.extend(stages, "Recovered", train, steps, seed)

    def _sparsify(self, graph: Graph) -> Graph:
        return sparsify(graph, self.options.sparsity, self.data.calibration(graph.input, 64))

    def _convert(self, graph: Graph) -> Graph:
        return quantize(*ready_for_int8(graph, self.data)) if self.options.precision == "int8" else graph
