"""Make a graph small enough for a goal, with cheap refits and no training."""

from dataclasses import dataclass

import numpy as np

from edgeleaf_export.data.data_set import DataSet
from edgeleaf_export.data.views import View
from edgeleaf_export.execution.reconstruction import affordable
from edgeleaf_export.ir import Array, Graph
from edgeleaf_export.ir.channels import trace
from edgeleaf_export.pruning.importance import importance
from edgeleaf_export.pruning.refit import cut_and_refit
from edgeleaf_export.pruning.truncation import Truncated, cuts, fit_truncations, last_cut, smaller_inputs
from edgeleaf_export.pruning.widths import Measure, choose_channels
from edgeleaf_export.targets.costs import Work

REFIT_PHOTOS = 96
IMPORTANCE_PHOTOS = 64
MAX_STEP = 2.5  # importance is a local estimate, so it is measured again after this much has been saved


def measure(graph: Graph, of: Measure) -> float:
    work = Work(graph)
    return float(of(work, work.widths))


def best(truncations: list[Truncated], load: Measure, least: float = 0.0) -> Truncated:
    """The least loss among those whose `load` is from `least` to 1, or else the least load above that."""

    def rank(truncated: Truncated) -> tuple[float, ...]:
        own = measure(truncated.graph, load)
        return max(least - own, 0), max(own, 1), truncated.loss

    return min(truncations, key=rank)


@dataclass(frozen=True)
class Shrinker:
    """Each method aims for a graph whose `load` is at most 1, and if it can, at least `least`."""

    data: DataSet
    views: list[View]  # training photos on which classifiers are refitted
    targets: Array  # the teacher's logits for them
    cost: Measure  # what to save
    seed: int

    def shorten(self, graph: Graph, load: Measure, resize: bool, least: float = 0.0) -> Truncated:
        """By dropping trailing blocks, and by a smaller input."""
        inputs = [graph, *(smaller_inputs(graph) if resize else [])]
        # Late blocks are a small part of the cost, so only the sizes nearest the goal can compete.
        loads = [measure(each, load) for each in inputs]
        near = [each for each, own in zip(inputs, loads, strict=True) if own <= max(2, min(loads))][:2]
        return best(
            [
                truncated
                for each in near
                for truncated in fit_truncations(each, cuts(each), self.views, self.targets)
            ],
            load,
            least,
        )

    def narrow(self, graph: Graph, load: Measure, least: float = 0.0) -> Truncated:
        """By dropping channels and whole layers."""
        photos = affordable(graph, self.data.calibration(graph.input, REFIT_PHOTOS, self.seed))
        excess = max(measure(graph, load), 1)
        rounds = int(np.ceil(np.log(excess) / np.log(MAX_STEP)))
        for limit in np.geomspace(excess, 1, rounds + 1)[1:]:
            channels = trace(graph)
            scores = importance(graph, channels, photos[:IMPORTANCE_PHOTOS])
            keep = choose_channels(graph, channels, scores, self.cost, load, limit, least)
            graph = cut_and_refit(graph, channels, keep, photos)
        return self.refit(graph)

    def refit(self, graph: Graph) -> Truncated:
        """Only its classifier."""
        return fit_truncations(graph, [last_cut(graph)], self.views, self.targets)[0]
