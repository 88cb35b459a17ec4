"""Find the fastest model within the budget: shrink, train and judge a few finalists, each guided by the last."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from edgeleaf_export.candidates import Candidate, Stage, answers_on, ready_for_int8
from edgeleaf_export.costs import Costs, Work
from edgeleaf_export.evidence import Evidence, Remember
from edgeleaf_export.gate import FAILED
from edgeleaf_export.graph import Array, Graph
from edgeleaf_export.lessons import BATCH, Lessons
from edgeleaf_export.options import EFFORTS, Options
from edgeleaf_export.pruning.shrinking import Shrinker, measure
from edgeleaf_export.pruning.sparsity import sparsify
from edgeleaf_export.pruning.widths import Measure
from edgeleaf_export.quantization.quantize import quantize
from edgeleaf_export.recovery import Fit, recover
from edgeleaf_export.storage import graph_from_bytes, graph_to_bytes
from edgeleaf_export.views import input_of
from edgeleaf_runtime.errors import InputError

log = logging.getLogger(__name__)

FIRST_GOAL = 6.0  # times cheaper than the unpruned model
STEP = 1.7
SIZE_SHARE = 0.25  # how much a smaller file counts beside a shorter time
MARGINS = (1.15, 1.05)  # for errors in the predicted time and size, when they are limits
RATIO_SHARE = 0.5
PHOTO_MS = 0.1  # augmenting a photo costs about as much as training a model of this latency on it
MAX_EPOCHS = 40
TRUNK_PHOTOS = 512


@dataclass(frozen=True)
class Tools:
    """What the search borrows from its caller."""

    fit: Fit
    costs: Costs
    checkpoint: Remember  # keeps each finished step, so that an interrupted search resumes


class Search:
    def __init__(self, evidence: Evidence, options: Options, tools: Tools, start: Stage) -> None:
        self.evidence, self.options, self.tools, self.start = evidence, options, tools, start
        self.effort = EFFORTS[options.effort]
        self._shrinkers: dict[Graph, Shrinker] = {}

    def finalists(self) -> list[Candidate]:
        options = self.options
        if options.prune == "off":
            return [self._finalist("Retrained", (self.start,), None, self.effort.finalists / 2)]
        if options.prune != "auto":
            allowed = (1 - options.prune) * self.evidence.reference.multiply_adds
            return [
                self._finalist(
                    "Pruned",
                    (self.start,),
                    lambda work, widths: work.multiply_adds(widths) / allowed,
                    RATIO_SHARE,
                )
            ]
        if options.min_speedup or options.max_mb:
            return [self._finalist("At the limit", (self.start,), self._limits, self.effort.finalists)]
        return self._bisect()

    def ranked(self, finalists: list[Candidate], only_safe: bool) -> list[Candidate]:
        """Those that may ship: the safe ones from the fastest, then the rest from the most accurate."""
        judged = {each: each.judgement(self.evidence, len(finalists)) for each in finalists}
        safe = [each for each in finalists if judged[each].safe]
        rest = [each for each in finalists if not judged[each].safe and judged[each].verdict != FAILED]
        return [
            *sorted(safe, key=lambda each: self.tools.costs.milliseconds(each.graph)),
            *([] if only_safe else sorted(rest, key=lambda each: judged[each].drop.points)),
        ]

    def _bisect(self) -> list[Candidate]:
        """After a pass, prune the trained model further. After a failure, step back."""
        finalists: list[Candidate] = []
        stages: tuple[Stage, ...] = (self.start,)
        goal, passed, failed = FIRST_GOAL, 0.0, 0.0
        for number in range(1, self.effort.finalists + 1):
            log.info("Finalist %d of %d: %.1f times cheaper", number, self.effort.finalists, goal)
            finalist = self._finalist(f"Finalist {number}", stages, partial(self._cost, times=goal), 1)
            finalists.append(finalist)
            judgement = finalist.judgement(self.evidence, self.effort.finalists)
            log.info(
                "  It %s", judgement.cause or f"passes: estimated drop {judgement.drop.points:+.1f} points"
            )
            if judgement.safe:
                passed, stages = goal, finalist.stages[:-1]
            else:
                failed = goal
            if best := self.ranked(finalists, only_safe=True):
                log.info(
                    "  Best so far: %s, about %.2f ms",
                    best[0].name,
                    self.tools.costs.milliseconds(best[0].graph),
                )
            goal = (passed * failed) ** 0.5 or passed * STEP or failed / STEP
            if goal <= 1:
                break
        return finalists

    def _finalist(
        self, name: str, stages: tuple[Stage, ...], load: Measure | None, share: float
    ) -> Candidate:
        """Shrink the last stage until `load` is 1, train it for `share` of the effort, and convert it."""
        options, evidence = self.options, self.evidence

        def step(title: str, make: Callable[[Graph], Graph]) -> None:
            nonlocal stages
            log.info("  %s", title)
            data = self.tools.checkpoint(f"{name}: {title}", lambda: graph_to_bytes(make(stages[-1][1])))
            stages = (*stages, (title, graph_from_bytes(data)))

        shrinker = self._shrinker(stages[-1][1])
        if load is None:
            step("Classifier refitted", shrinker.refitted)
        else:
            shrink = cache(
                lambda: shrinker.shrink(load, self.effort.trunks if options.prune == "auto" else 1)
            )
            step("Smaller input, fewer blocks" if shrinker.resize else "Fewer blocks", lambda _: shrink()[0])
            step("Narrower layers, refitted", lambda _: shrink()[1])
            if not options.may_stay_whole and measure(stages[-1][1], load) > 1:
                raise InputError(
                    "No pruning of this model goes that far. Ask for less, or try --student mobilenetv2."
                )
        if options.sparsity:
            step(
                "Weights zeroed",
                lambda graph: sparsify(graph, options.sparsity, evidence.calibration(graph, 64)),
            )
        step("Recovered", partial(self._recover, share=share, seed=options.seed * 1000 + len(stages)))
        step(options.precision, self._convert)
        answers = answers_on(["litert"], stages[-1][1], options.precision == "float16", evidence)
        return Candidate(name, stages, answers)

    def _recover(self, graph: Graph, share: float, seed: int) -> Graph:
        # The stored costs, not the target's: this is about the machine that trains.
        photos = share * self.effort.training / (Costs().milliseconds(graph) + PHOTO_MS)
        steps = max(min(round(photos / BATCH), MAX_EPOCHS * len(self._lessons.views) // BATCH), 2)
        return recover(graph, self._lessons.batches(input_of(graph), seed), steps, self.tools.fit)

    def _convert(self, graph: Graph) -> Graph:
        return quantize(*ready_for_int8(graph, self.evidence)) if self.options.precision == "int8" else graph

    @cached_property
    def _lessons(self) -> Lessons:
        return Lessons(
            self.evidence, self.effort.photos if self.options.prune == "auto" else self.effort.photos // 4
        )

    def _shrinker(self, graph: Graph) -> Shrinker:
        if graph not in self._shrinkers:
            views, wanted = self._lessons.views[:TRUNK_PHOTOS], self._lessons.logits[:TRUNK_PHOTOS]
            resize = self.options.prune == "auto"
            self._shrinkers[graph] = Shrinker(
                graph, self.evidence, views, wanted, self._cost, resize, self.options.seed
            )
        return self._shrinkers[graph]

    def _time_and_size(self, work: Work, widths: Array) -> Array:
        return np.stack([work.terms(widths) @ self.tools.costs.int8_rates, work.int8_bytes(widths) / 1e6], -1)

    @cached_property
    def _whole(self) -> Array:
        work = Work(self.start[1])
        return self._time_and_size(work, work.widths)

    def _cost(self, work: Work, widths: Array, times: float = 1.0) -> Array:
        """Time and size together, as a share of the unpruned model's."""
        size_share = SIZE_SHARE if self.options.min_speedup or not self.options.max_mb else 1 - SIZE_SHARE
        return np.asarray(
            self._time_and_size(work, widths) / self._whole @ [1 - size_share, size_share] * times
        )

    @cached_property
    def _allowed(self) -> Array:
        reference_ms = self.tools.costs.milliseconds(self.evidence.reference, int8=False)
        speedup = self.options.min_speedup
        return (
            np.array([reference_ms / speedup if speedup else np.inf, self.options.max_mb or np.inf]) / MARGINS
        )

    def _limits(self, work: Work, widths: Array) -> Array:
        return np.asarray((self._time_and_size(work, widths) / self._allowed).max(-1))
