"""Find the fastest model within the budget.

Cheap refits make a ladder of ever smaller models. The lowest rung whose loss looks recoverable is trained
and judged. After a pass it is pruned one rung further. After a miss a higher rung is tried, and the top one
is trained for longer.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

from edgeleaf_export.candidates import Candidate, Stage, answers_on, first_engine, ready_for_int8
from edgeleaf_export.costs import Costs, Work
from edgeleaf_export.evidence import Evidence, Remember
from edgeleaf_export.gate import FAILED
from edgeleaf_export.goals import Goals, scaled
from edgeleaf_export.graph import Graph
from edgeleaf_export.lessons import BATCH, Lessons
from edgeleaf_export.options import EFFORTS, Options
from edgeleaf_export.passes.raw_input import read_raw_input
from edgeleaf_export.passes.turn_around import turn_around
from edgeleaf_export.pruning.shrinking import Shrinker, best, measure
from edgeleaf_export.pruning.sparsity import sparsify
from edgeleaf_export.pruning.trunks import unbound
from edgeleaf_export.pruning.widths import Measure
from edgeleaf_export.quantization.quantize import quantize
from edgeleaf_export.recovery import Fit, recover
from edgeleaf_export.running import roughly_pooled
from edgeleaf_export.storage import graph_from_bytes, graph_to_bytes
from edgeleaf_export.trust import junk_caught
from edgeleaf_runtime.errors import InputError

log = logging.getLogger(__name__)

Stages = tuple[Stage, ...]

RUNGS = (2.5, 4, 6.3, 10, 16, 25, 40, 63)  # how many times cheaper than the unpruned model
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
RETRAINING_PACE = 0.3  # of the learning rate: at the full one, a model that is trained already can diverge
PHOTO_MS = 0.15  # augmenting a photo costs about as much as training a model of this latency on it
MAX_EPOCHS = 30
CLASSIFIER_PHOTOS = 1024
# A finalist must turn away this share of made-up junk, or nearly as much as the unpruned model does.
JUNK_CAUGHT, JUNK_SLACK = 0.85, 0.1


@dataclass(frozen=True)
class Tools:
    """What the search borrows from its caller."""

    fit: Fit
    costs: Costs
    checkpoint: Remember  # keeps each finished step, so that an interrupted search resumes


def _small_enough(stages: Stages) -> bool:
    graph = stages[-1][1]
    return Costs().milliseconds(graph) < ENOUGH_MS and measure(graph, Work.int8_bytes) < ENOUGH_BYTES


class Search:
    def __init__(
        self, evidence: Evidence, options: Options, tools: Tools, start: Stage, is_student: bool
    ) -> None:
        self.evidence, self.options, self.tools = evidence, options, tools
        self.start: Stages = (start,)
        self.must_retrain = is_student or options.sparsity > 0
        self.effort = EFFORTS[options.effort]
        self.goals = Goals(options, tools.costs, evidence.reference, start[1])

    def finalists(self) -> list[Candidate]:
        if self.options.prune == "off":
            if not self.must_retrain:
                return []
            stages = self._then(
                self.start, "Classifier refitted", lambda graph: self._shrinker.refit_classifier(graph).graph
            )
            return [self._finalist("Retrained", stages, share=self.effort.finalists)]
        if required := self.goals.required():
            if not (self.must_retrain or measure(self.start[0][1], required) > 1):
                return []  # the whole model is under the limits, and nothing is more accurate
            stages = self._to_order(required)
            if self.options.prune == "auto":
                return [self._finalist("Pruned", stages, self.effort.finalists)]
            # At full size only a little training is affordable, and a good refit is better without it.
            refitted = self._finalist("Pruned", stages, 0)
            if refitted.judgement(self.evidence).safe:
                return [refitted]
            return [refitted, replace(self._finalist("Pruned and trained", stages, RATIO_SHARE), number=2)]
        return self._climb()

    def ranked(self, finalists: list[Candidate], only_safe: bool) -> list[Candidate]:
        """Those that may ship: the safe ones from the fastest, then the rest from the most accurate."""
        judged = {each: each.judgement(self.evidence) for each in finalists}
        safe = [each for each in finalists if judged[each].safe]
        rest = [each for each in finalists if not judged[each].safe and judged[each].verdict != FAILED]
        return [
            *sorted(safe, key=lambda each: self.tools.costs.milliseconds(each.graph)),
            *([] if only_safe else sorted(rest, key=lambda each: judged[each].drop.points)),
        ]

    def _climb(self) -> list[Candidate]:
        ladder = self._ladder()
        rung, stages, share = len(ladder) - 1, ladder[-1], 1.0
        finalists: list[Candidate] = []
        passes: list[bool] = []
        while True:
            number = len(finalists) + 1
            finalists.append(replace(self._finalist(f"Finalist {number}", stages, share), number=number))
            judgement = finalists[-1].judgement(self.evidence)
            passes.append(judgement.safe)
            log.info("  It %s", judgement.cause or f"passes, with a drop of {judgement.drop} points")
            for leader in self.ranked(finalists, only_safe=True)[:1]:
                log.info("Best so far: %s, %s", leader.name, self._describe(leader.graph))
            if len(finalists) == self.effort.finalists or passes[-1] != passes[0]:
                return finalists
            trained = finalists[-1].stages[:-1]
            if judgement.safe:
                if rung + 1 == len(RUNGS) or _small_enough(trained):
                    return finalists
                rung += 1
                stages = self._step_down(trained, rung)
                continue
            near_miss = judgement.drop.bound(-1) <= self.options.max_drop and not finalists[-1].doubt
            if rung:
                # If the last finalist misses too, nothing is pruned, so it takes no small step.
                rung = rung - 1 if near_miss and number + 1 < self.effort.finalists else rung // 2
                stages = ladder[rung]
            else:
                stages = trained
            share = RETRY_SHARE

    def _ladder(self) -> list[Stages]:
        """The first rung, and each one below it for as long as its loss looks recoverable."""
        ladder = [self._shortened(scaled(self.goals.cost, RUNGS[0]))]
        for rung in range(1, len(RUNGS)):
            if _small_enough(ladder[-1]):
                break
            stages = self._step_down(ladder[-1], rung)
            graph = stages[-1][1]
            drop = self.evidence.glance(graph, roughly_pooled(graph, [graph.output.name])).points
            log.info("  %s: a drop of about %+.1f before training", self._describe(graph), drop)
            if drop > self.options.max_drop + RECOVERABLE or graph.parameters == ladder[-1][-1][1].parameters:
                break
            ladder.append(stages)
        return ladder

    def _shortened(self, load: Measure) -> Stages:
        resize = self.options.prune == "auto"
        title = "Smaller input, fewer blocks" if resize else "Fewer blocks"

        def shorten(graph: Graph) -> Graph:
            return self._shrinker.shorten(turn_around(read_raw_input(unbound(graph))), load, resize).graph

        return self._then(self.start, title, shorten)

    def _step_down(self, stages: Stages, rung: int) -> Stages:
        load = scaled(self.goals.cost, RUNGS[rung])

        def better(graph: Graph) -> Graph:
            return best(
                [self._shrinker.narrow(graph, load), self._shrinker.shorten(graph, load, True)], load
            ).graph

        return self._then(stages, f"Pruned to 1/{RUNGS[rung]:g} of the cost", better)

    def _to_order(self, load: Measure) -> Stages:
        room = HEADROOM if self.options.prune == "auto" else HEADROOM_AT_FULL_SIZE
        stages = (
            self._shortened(scaled(load, 1 / room)) if measure(self.start[0][1], load) > 1 else self.start
        )
        stages = self._then(
            stages, "Narrower layers, refitted", lambda graph: self._shrinker.narrow(graph, load).graph
        )
        if measure(stages[-1][1], load) > 1:
            raise InputError(
                "No pruning of this model goes that far. Ask for less, or try --student mobilenetv2."
            )
        return stages

    def _finalist(self, name: str, stages: Stages, share: float) -> Candidate:
        """Train the last stage for `share` of one finalist's effort, and convert it."""
        options, evidence = self.options, self.evidence
        log.info("%s: %s", name, self._describe(stages[-1][1]))
        if options.sparsity:
            stages = self._then(
                stages,
                "Weights zeroed",
                lambda graph: sparsify(graph, options.sparsity, evidence.calibration(graph, 64)),
            )
        if share:
            seed = options.seed * 1000 + len(stages)
            pace = RETRAINING_PACE if stages[-1][0] == RECOVERED else 1.0
            stages = self._then(stages, RECOVERED, partial(self._recover, share=share, seed=seed, pace=pace))
        stages = self._then(stages, options.precision, self._convert)
        graph, half = stages[-1][1], options.precision == "float16"
        answers = answers_on([first_engine(graph)], graph, half, evidence)
        return Candidate(name, stages, answers, doubt=self._bluntness(graph))

    def _bluntness(self, graph: Graph) -> str:
        """Pruning keeps what tells the classes apart, which may not tell a leaf from other things."""
        caught = junk_caught(graph, self.evidence)
        if caught >= JUNK_CAUGHT or caught >= self._junk_caught_unpruned - JUNK_SLACK:
            return ""
        return f"turns away {caught:.0%} of made-up junk, against {self._junk_caught_unpruned:.0%} unpruned"

    @cached_property
    def _junk_caught_unpruned(self) -> float:
        return junk_caught(self.start[0][1], self.evidence)

    def _then(self, stages: Stages, title: str, make: Callable[[Graph], Graph]) -> Stages:
        """One more stage, taken from the checkpoints if an earlier run got this far."""
        key = repr([*(name for name, _ in stages), title])
        data = self.tools.checkpoint(key, lambda: graph_to_bytes(make(stages[-1][1])))
        return *stages, (title, graph_from_bytes(data))

    def _recover(self, graph: Graph, share: float, seed: int, pace: float) -> Graph:
        # The stored costs, not the target's: this is about the machine that trains.
        photos = share * self.effort.training / (Costs().milliseconds(graph) + PHOTO_MS)
        steps = max(round(min(photos, share * MAX_EPOCHS * len(self._lessons)) / BATCH), 2)
        return recover(graph, self._lessons.batches(graph.input, seed), steps, self.tools.fit, pace)

    def _convert(self, graph: Graph) -> Graph:
        return quantize(*ready_for_int8(graph, self.evidence)) if self.options.precision == "int8" else graph

    def _describe(self, graph: Graph) -> str:
        ms = self.tools.costs.milliseconds(graph)
        return f"{graph.height} px, {graph.parameters / 1e6:.2f} M weights, about {ms:.2f} ms"

    @cached_property
    def _lessons(self) -> Lessons:
        return Lessons(
            self.evidence, self.effort.photos if self.options.prune == "auto" else self.effort.photos // 4
        )

    @cached_property
    def _shrinker(self) -> Shrinker:
        views, wanted = self._lessons.mixed(CLASSIFIER_PHOTOS, self.options.seed)
        return Shrinker(self.evidence, views, wanted, self.goals.cost, self.options.seed)
