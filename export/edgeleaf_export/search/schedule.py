"""Bisect between the unpruned model and the cheapest that looks recoverable, for the fastest in the budget.

Cheap refits make a compression schedule of ever smaller models. The last step whose loss looks recoverable is
trained and judged. A pass is pruned further, a miss backs off, and no step is trained twice.
"""

import logging
import math

from edgeleaf_export.execution.runners import roughly_pooled
from edgeleaf_export.ir import Graph
from edgeleaf_export.pruning.shrinking import measure
from edgeleaf_export.search.candidates import Candidate, Stages
from edgeleaf_export.search.compression import Compression
from edgeleaf_export.search.finalists import Finalists
from edgeleaf_export.targets.costs import Costs, Work

log = logging.getLogger(__name__)

SCHEDULE = (1.25, 1.6, 2.5, 4, 6.3, 10, 16, 25, 40, 63)  # how many times cheaper than the unpruned model
UNPRUNED, FIRST = -1, SCHEDULE.index(2.5)  # the milder steps are made only when they are needed
RECOVERABLE, HOPELESS = 3.5, 8.0  # points beyond the budget that training usually wins back, and never does
# By the stored costs. Preparing a photo takes longer than this, and the engine is several times larger, so a
# smaller model would give up robustness for nothing that a user gets back.
ENOUGH_MS, ENOUGH_BYTES = 0.5, 600_000
RETRY_SHARE = 1.5  # of one finalist's training, after a miss


def _small_enough(graph: Graph) -> bool:
    return Costs().milliseconds(graph) < ENOUGH_MS and measure(graph, Work.int8_bytes) < ENOUGH_BYTES


class Bisection:
    def __init__(self, finalists: Finalists, compression: Compression) -> None:
        self._finalists, self._compression = finalists, compression
        self._untrained: dict[int, Stages] = {}
        self._excess: dict[int, float] = {}  # each one's drop beyond the budget
        self._passed, self._missed, self._tries = UNPRUNED, len(SCHEDULE), 0
        self._trained = compression.start
        self._step: int | None = None

    def run(self, slowest_ms: float | None = None) -> None:
        """With `slowest_ms`, it stops before a step that is slower or looks hopeless. It can be run again."""
        finalists, self._step = (
            self._finalists,
            self._last_recoverable() if self._step is None else self._step,
        )
        while self._passed < (step := self._step) < self._missed and self._has_tries():
            expected_ms = Costs().milliseconds(self._compression.start[0][1]) / SCHEDULE[step]
            if slowest_ms and (expected_ms > slowest_ms or self._excess.get(FIRST, math.inf) > HOPELESS):
                return
            if self._passed == UNPRUNED and step == FIRST and self._excess.get(FIRST, 0) > HOPELESS:
                self._step, self._excess[FIRST] = self._mildest_recoverable(), 0
                continue
            if not (stages := self._stages(step)) or not finalists.has_time(stages[-1][1]):
                log.info("There is no time left to try a smaller model")
                return
            share, self._tries = RETRY_SHARE if self._missed < len(SCHEDULE) else 1.0, self._tries + 1
            number = 1 + sum(each.pruned for each in finalists.judged)
            self._step = self._after(step, finalists.add(f"Finalist {number}", stages, share))

    def _has_tries(self) -> bool:
        if self._passed == UNPRUNED:  # it backs off for as long as it must
            return True
        return self._tries < self._finalists.effort.finalists and not _small_enough(self._trained[-1][1])

    def _after(self, step: int, finalist: Candidate) -> int:
        finalists, judgement = self._finalists, self._finalists.judged[finalist]
        if judgement.safe:
            self._passed, self._trained = step, finalist.stages[:-1]
            return step + 1 if self._missed == len(SCHEDULE) else (step + self._missed + 1) // 2
        self._missed = step
        near = judgement.drop.bound(-1) <= finalists.options.max_drop and not finalists.blindness(finalist)
        if near and self._tries + 1 < finalists.effort.finalists:
            return step - 1
        return (max(self._passed, FIRST - 1 if step > FIRST else UNPRUNED) + step + (step > FIRST + 1)) // 2

    def _stages(self, step: int) -> Stages:
        """Empty if there is no time to make them."""
        if self._passed == UNPRUNED and step in self._untrained:
            return self._untrained[step]
        if not self._finalists.has_time(self._trained[-1][1], to_prune=True):
            return ()
        return self._compression.cheaper(self._trained, SCHEDULE[step])

    def _last_recoverable(self) -> int:
        """From the first step on, for as long as each one's loss looks recoverable."""
        stages, last = self._compression.start, FIRST
        for step in range(FIRST, len(SCHEDULE)):
            before = stages[-1][1]
            if not self._finalists.has_time(before, to_prune=True) or (
                step > FIRST and _small_enough(before)
            ):
                break
            if step == FIRST:
                stages = self._compression.shortened(SCHEDULE[step])
            else:
                stages = self._compression.cheaper(stages, SCHEDULE[step])
            stuck = step > FIRST and stages[-1][1].parameters == before.parameters
            if not self._recoverable(step, stages) or stuck:
                break
            last = step
        return last

    def _mildest_recoverable(self) -> int:
        for step in range(FIRST - 1, 0, -1):
            if (stages := self._stages(step)) and self._recoverable(step, stages):
                return step
        return 0

    def _recoverable(self, step: int, stages: Stages) -> bool:
        finalists, graph = self._finalists, stages[-1][1]
        run = roughly_pooled(graph, [graph.output.name])
        drop = finalists.validator.quick_evaluate(run, graph.input).points
        log.info("  %s: a drop of about %+.1f before training", finalists.describe(graph), drop)
        self._untrained[step], self._excess[step] = stages, drop - finalists.options.max_drop
        return self._excess[step] <= RECOVERABLE
