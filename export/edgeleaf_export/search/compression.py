"""The stages that make one starting model cheaper, with refits and no training."""

from functools import cached_property

from edgeleaf_export.execution.teacher import graph_of
from edgeleaf_export.ir import Graph
from edgeleaf_export.passes.raw_input import read_raw_input
from edgeleaf_export.passes.turn_around import turn_around
from edgeleaf_export.pruning.shrinking import Shrinker, best, measure
from edgeleaf_export.pruning.truncation import make_size_agnostic
from edgeleaf_export.pruning.widths import Measure
from edgeleaf_export.search.candidates import Stages
from edgeleaf_export.search.finalists import Finalists
from edgeleaf_export.search.goals import Goals, int8_ms, scaled
from edgeleaf_runtime.errors import InputError

# For a given goal, how much of the saving is left to narrower layers, at most. With the input's size fixed,
# the only other way is to drop blocks, and a shallow network sees too little of a large photo.
HEADROOM, HEADROOM_AT_FULL_SIZE = 3.0, 4.0
OVERSHOOT = 0.1  # of what a ratio leaves
MILD_STEP = 0.75  # the least share of its goal's cost that one keeps
CLASSIFIER_PHOTOS = 1024
MEASUREMENTS = 4  # of a model that must meet --max-ms, which is pruned further after each that misses


def _free(graph: Graph) -> Graph:
    return turn_around(read_raw_input(make_size_agnostic(graph)))


class Compression:
    def __init__(self, finalists: Finalists, start: Stages) -> None:
        self.start, self._finalists, self._then = start, finalists, finalists.kept.extend
        self._options, self._costs, self._whole = finalists.options, finalists.costs, start[0][1]
        reference = graph_of(finalists.validator.reference) or self._whole
        self._goals = Goals(self._options, self._costs, reference, self._whole)
        # A ratio asks for so much and no more, where a limit is content with any model that is accurate.
        self._least = 1 - OVERSHOOT if isinstance(self._options.prune, float) else 0.0

    def refitted(self) -> Stages:
        return self._then(self.start, "Classifier refitted", lambda graph: self._shrinker.refit(graph).graph)

    def shortened(self, times: float) -> Stages:
        """So many times cheaper than the start, with every layer that stays as wide as it was."""
        return self._shortened(scaled(self._goals.cost, times), times)

    def cheaper(self, stages: Stages, times: float) -> Stages:
        """So many times cheaper than the start, by whichever of narrowing and shortening loses less."""
        load = scaled(self._goals.cost, times)

        def better(graph: Graph) -> Graph:
            # A step straight from the start is a mild one, which must not end where a harder one failed.
            free, least = (_free(graph), MILD_STEP) if stages is self.start else (graph, 0.0)
            both = [
                self._shrinker.narrow(graph, load, least),
                self._shrinker.shorten(free, load, True, least),
            ]
            return best(both, load, least).graph

        return self._then(stages, f"Pruned to 1/{times:g} of the cost", better)

    def to_goal(self) -> Stages:
        """The least pruning that meets the user's ratio or limits, which may be none."""
        stages, slowness = self.start, self._slowness(self._whole)
        if (excess := measure(self._whole, load := self._goals.required(slowness))) <= 1:
            return stages
        if self._options.prune == "auto":
            stages = self._shortened(scaled(load, 1 / HEADROOM), slowness)
        elif excess > HEADROOM_AT_FULL_SIZE:
            stages = self._shortened(scaled(load, 1 / HEADROOM_AT_FULL_SIZE), slowness)
        for _ in range(MEASUREMENTS):
            stages = self._narrowed(stages, slowness)
            slowness = self._slowness(stages[-1][1])
            if measure(stages[-1][1], self._goals.required(slowness)) <= 1:
                return stages
        raise InputError("No pruning of this model goes that far. Ask for less, or try a smaller --student.")

    def _slowness(self, graph: Graph) -> float:
        """Its time for --max-ms over its predicted time."""
        if not self._options.max_ms:
            return 1.0
        return int8_ms(graph, self._finalists.data, self._costs) / self._costs.milliseconds(graph)

    def _narrowed(self, stages: Stages, slowness: float) -> Stages:
        load, least = self._goals.required(slowness), self._least
        return self._then(
            stages,
            "Narrower layers, refitted",
            lambda g: self._shrinker.narrow(g, load, least).graph,
            slowness,
        )

    def _shortened(self, load: Measure, setting: float) -> Stages:
        resize = self._options.prune == "auto"
        title = "Smaller input, fewer blocks" if resize else "Fewer blocks"
        least = self._least / HEADROOM_AT_FULL_SIZE
        return self._then(
            self.start, title, lambda g: self._shrinker.shorten(_free(g), load, resize, least).graph, setting
        )

    @cached_property
    def _shrinker(self) -> Shrinker:
        views, targets = self._finalists.distillation_set.mixed(CLASSIFIER_PHOTOS, self._options.seed)
        return Shrinker(self._finalists.data, views, targets, self._goals.cost, self._options.seed)
