"""Find the fastest model within the budget.

Cheap refits make a compression schedule of ever smaller models. The last step whose loss looks recoverable is
trained and judged. After a pass it is pruned one step further. After a miss an earlier step is tried, and the
first one is trained for longer.
"""

import logging
import math
import time
from dataclasses import replace
from functools import cache, cached_property, partial

from edgeleaf_export.distillation.distillation_set import BATCH, DistillationSet
from edgeleaf_export.distillation.recovery import recover
from edgeleaf_export.execution.runners import on_engine, roughly_pooled, written
from edgeleaf_export.execution.teacher import graph_of
from edgeleaf_export.ir import Graph
from edgeleaf_export.passes.raw_input import read_raw_input
from edgeleaf_export.passes.simplify import simplify, simplify_for_int8
from edgeleaf_export.passes.turn_around import turn_around
from edgeleaf_export.pruning.shrinking import Shrinker, best, measure
from edgeleaf_export.pruning.sparsity import sparsify
from edgeleaf_export.pruning.truncation import make_size_agnostic
from edgeleaf_export.pruning.widths import Measure
from edgeleaf_export.quantization.quantize import quantize, ready_for_int8
from edgeleaf_export.rejection.fitting import outliers_caught
from edgeleaf_export.search.candidates import Candidate, Judged, Stages
from edgeleaf_export.search.checkpoints import Extend
from edgeleaf_export.search.goals import Goals, scaled
from edgeleaf_export.search.options import EFFORTS, Options
from edgeleaf_export.targets.costs import Costs, Work
from edgeleaf_export.validation.gate import FAILED, Judgement
from edgeleaf_export.validation.validator import Validator
from edgeleaf_runtime.errors import InputError

log = logging.getLogger(__name__)

SCHEDULE = (2.5, 4, 6.3, 10, 16, 25, 40, 63)  # how many times cheaper than the unpruned model
RECOVERABLE = 3.5  # points beyond the budget that training can usually win back
# By the stored costs. Preparing a photo takes longer than this, and the engine is several times larger, so a
# smaller model would give up robustness for nothing that a user gets back.
ENOUGH_MS, ENOUGH_BYTES = 0.5, 600_000
# For a given goal, how much of the saving is left to narrower layers, at most. With the input's size fixed,
# the only other way is to drop blocks, and a shallow network sees too little of a large photo.
HEADROOM, HEADROOM_AT_FULL_SIZE = 3.0, 4.0
# Shares of one finalist's training: after a miss, and for a fixed --prune RATIO.
RETRY_SHARE, RATIO_SHARE = 1.5, 0.4
RECOVERED = "Recovered"
RETRAINING_LR_SCALE = 0.3  # at the full learning rate, a model that is trained already can diverge
PHOTO_MS = 0.15  # augmenting a photo costs about as much as training a model of this latency on it
TRAINING_SECONDS = 0.007  # for each unit of an effort's training, on two cores
MAX_EPOCHS = 30
CLASSIFIER_PHOTOS = 1024
# A finalist must reject this share of synthetic outliers, or nearly as many as the unpruned model does.
OUTLIERS_CAUGHT, OUTLIER_SLACK = 0.85, 0.1


def _small_enough(stages: Stages) -> bool:
    graph = stages[-1][1]
    return Costs().milliseconds(graph) < ENOUGH_MS and measure(graph, Work.int8_bytes) < ENOUGH_BYTES


class Search:
    def __init__(
        self,
        validator: Validator,
        options: Options,
        costs: Costs,
        student: Graph | None,
        extend: Extend,
        deadline: float = math.inf,
    ) -> None:
        """It prunes the student if there is one, and otherwise the reference, which then needs a graph."""
        self.validator, self.data, self.options, self.costs = validator, validator.data, options, costs
        self.student, self._then, self._effort = student, extend, EFFORTS[options.effort]
        reference = graph_of(validator.reference)
        self.unpruned = self._first_stage("Exact rewrites", reference)
        self._start = self._first_stage("Pretrained student", student) or self.unpruned
        self._goals = Goals(options, costs, reference or self._start[0][1], self._start[0][1])
        self.finalists: Judged = {}
        self._deadline = deadline
        self._lost = cache(self._loss_of_outlier_detection)

    def run(self) -> None:
        options, start = self.options, self._start
        must_retrain = self.student or options.sparsity
        if options.prune == "off":
            if must_retrain:
                stages = self._then(start, "Classifier refitted", lambda g: self._shrinker.refit(g).graph)
                self._finalist("Retrained", stages, self._effort.finalists)
        elif not (required := self._goals.required()):
            self._follow_schedule()
        elif must_retrain or measure(start[0][1], required) > 1:  # or nothing is more accurate than the whole
            stages = self._to_limit(required)
            if options.prune == "auto":
                self._finalist("Pruned", stages, self._effort.finalists)
            # At full size only a little training is affordable, and a good refit is better without it.
            elif not self.finalists[self._finalist("Pruned", stages, 0)].safe:
                self._finalist("Pruned and trained", stages, RATIO_SHARE)

    def ranked(self, only_safe: bool) -> list[Candidate]:
        """Those that may ship: the safe ones from the fastest, then the rest from the most accurate."""
        judged = self.finalists
        safe = [each for each in judged if judged[each].safe]
        rest = [each for each in judged if not judged[each].safe and judged[each].verdict != FAILED]
        return [
            *sorted(safe, key=lambda each: self.costs.milliseconds(each.graph)),
            *([] if only_safe else sorted(rest, key=lambda each: judged[each].drop.points)),
        ]

    def judge(self, graph: Graph, tried: int = 1) -> Judgement:
        """On one engine. This steers the search, and is not the package's verdict."""
        run = on_engine(*written(graph, self.options.precision == "float16"))
        return self.validator.evaluate([run], graph.input, tried)[0]

    def _first_stage(self, title: str, graph: Graph | None) -> Stages:
        if graph is None:
            return ()
        int8 = self.options.precision == "int8"
        return ((title, read_raw_input(simplify_for_int8(graph)) if int8 else simplify(graph)),)

    def _follow_schedule(self) -> None:
        if not self._has_time(2 * self._finalist_seconds):  # the steps before it take about as long
            return
        steps = self._recoverable_steps()
        step, stages, share = len(steps) - 1, steps[-1], 1.0
        for number in range(1, self._effort.finalists + 1):
            if not self._has_time(share * self._finalist_seconds):
                return
            finalist = self._finalist(f"Finalist {number}", stages, share)
            judgement, trained = self.finalists[finalist], finalist.stages[:-1]
            log.info("  It %s", judgement.cause or f"passes, with a drop of {judgement.drop} points")
            for leader in self.ranked(only_safe=True)[:1]:
                log.info("Best so far: %s, %s", leader.name, self._describe(leader.graph))
            if number == self._effort.finalists or len({each.safe for each in self.finalists.values()}) > 1:
                return
            if judgement.safe:
                if step + 1 == len(SCHEDULE) or _small_enough(trained):
                    return
                step += 1
                stages = self._compressed(trained, step)
                continue
            near_miss = judgement.drop.bound(-1) <= self.options.max_drop and not self._lost(finalist.graph)
            # If the last finalist misses too, nothing is pruned, so it takes no small step.
            back = step - 1 if near_miss and number + 1 < self._effort.finalists else step // 2
            step, stages, share = (back, steps[back], RETRY_SHARE) if step else (0, trained, RETRY_SHARE)

    @property
    def _finalist_seconds(self) -> float:
        return self._effort.training * TRAINING_SECONDS

    def _has_time(self, seconds: float) -> bool:
        if not (enough := time.monotonic() + seconds < self._deadline):
            log.info("There is no time left to try a smaller model")
        return enough

    def _recoverable_steps(self) -> list[Stages]:
        """The schedule's first step, and each one after it for as long as its loss looks recoverable."""
        steps = [self._shortened(scaled(self._goals.cost, SCHEDULE[0]))]
        while (
            len(steps) < len(SCHEDULE)
            and not _small_enough(steps[-1])
            and self._has_time(self._finalist_seconds)
        ):
            stages = self._compressed(steps[-1], len(steps))
            graph = stages[-1][1]
            drop = self.validator.quick_evaluate(
                roughly_pooled(graph, [graph.output.name]), graph.input
            ).points
            log.info("  %s: a drop of about %+.1f before training", self._describe(graph), drop)
            if drop > self.options.max_drop + RECOVERABLE or graph.parameters == steps[-1][-1][1].parameters:
                break
            steps.append(stages)
        return steps

    def _shortened(self, load: Measure) -> Stages:
        resize = self.options.prune == "auto"

        def shorten(graph: Graph) -> Graph:
            free = turn_around(read_raw_input(make_size_agnostic(graph)))
            return self._shrinker.shorten(free, load, resize).graph

        return self._then(self._start, "Smaller input, fewer blocks" if resize else "Fewer blocks", shorten)

    def _compressed(self, stages: Stages, step: int) -> Stages:
        load = scaled(self._goals.cost, SCHEDULE[step])

        def better(graph: Graph) -> Graph:
            both = [self._shrinker.narrow(graph, load), self._shrinker.shorten(graph, load, True)]
            return best(both, load).graph

        return self._then(stages, f"Pruned to 1/{SCHEDULE[step]:g} of the cost", better)

    def _to_limit(self, load: Measure) -> Stages:
        room, stages = HEADROOM if self.options.prune == "auto" else HEADROOM_AT_FULL_SIZE, self._start
        if measure(stages[0][1], load) > 1:
            stages = self._shortened(scaled(load, 1 / room))
        stages = self._then(
            stages, "Narrower layers, refitted", lambda g: self._shrinker.narrow(g, load).graph
        )
        if measure(stages[-1][1], load) > 1:
            raise InputError(
                "No pruning of this model goes that far. Ask for less, or try --student mobilenetv2."
            )
        return stages

    def _finalist(self, name: str, stages: Stages, share: float) -> Candidate:
        """Train the last stage for `share` of one finalist's effort, convert it and judge it."""
        options = self.options
        log.info("%s: %s", name, self._describe(stages[-1][1]))
        if options.sparsity:
            stages = self._then(stages, "Weights zeroed", self._sparsify)
        if share:
            seed = options.seed * 1000 + len(stages)
            lr_scale = RETRAINING_LR_SCALE if stages[-1][0] == RECOVERED else 1.0
            stages = self._then(stages, RECOVERED, partial(self._recover, share, seed, lr_scale))
        stages = self._then(stages, options.precision, self._convert)
        finalist = Candidate(name, stages, number=len(self.finalists) + 1)
        judgement = self.judge(finalist.graph, finalist.number)
        if judgement.safe and (cause := self._lost(finalist.graph)):
            judgement = replace(judgement, safe=False, cause=cause)
        self.finalists[finalist] = judgement
        return finalist

    def _loss_of_outlier_detection(self, graph: Graph) -> str:
        """Pruning keeps what tells the classes apart, which may not tell a leaf from other things."""
        caught = outliers_caught(graph, self.data)
        if caught >= OUTLIERS_CAUGHT or caught >= self._caught_unpruned - OUTLIER_SLACK:
            return ""
        return (
            f"rejects {caught:.0%} of synthetic non-leaf images, against {self._caught_unpruned:.0%} unpruned"
        )

    @cached_property
    def _caught_unpruned(self) -> float:
        return outliers_caught(self._start[0][1], self.data)

    def _sparsify(self, graph: Graph) -> Graph:
        return sparsify(graph, self.options.sparsity, self.data.calibration(graph.input, 64))

    def _recover(self, share: float, seed: int, lr_scale: float, graph: Graph) -> Graph:
        # The stored costs, not the target's: this is about the machine that trains.
        photos = share * self._effort.training / (Costs().milliseconds(graph) + PHOTO_MS)
        steps = max(round(min(photos, share * MAX_EPOCHS * len(self._distillation_set)) / BATCH), 2)
        return recover(graph, self._distillation_set.batches(graph.input, seed), steps, lr_scale)

    def _convert(self, graph: Graph) -> Graph:
        return quantize(*ready_for_int8(graph, self.data)) if self.options.precision == "int8" else graph

    def _describe(self, graph: Graph) -> str:
        ms = self.costs.milliseconds(graph)
        return f"{graph.height} px, {graph.parameters / 1e6:.2f} M weights, about {ms:.2f} ms"

    @cached_property
    def _distillation_set(self) -> DistillationSet:
        count = self._effort.photos // (1 if self.options.prune == "auto" else 4)
        return DistillationSet(self.validator.reference, self.data.train, count)

    @cached_property
    def _shrinker(self) -> Shrinker:
        views, targets = self._distillation_set.mixed(CLASSIFIER_PHOTOS, self.options.seed)
        return Shrinker(self.data, views, targets, self._goals.cost, self.options.seed)
