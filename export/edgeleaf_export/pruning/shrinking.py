"""Make a graph small enough for a goal, with cheap refits and no training."""

import logging
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgeleaf_export.channels import trace
from edgeleaf_export.costs import Work
from edgeleaf_export.evidence import Evidence
from edgeleaf_export.graph import Array, Graph
from edgeleaf_export.lockstep import affordable
from edgeleaf_export.pruning.importance import importance
from edgeleaf_export.pruning.refit import cut_and_refit
from edgeleaf_export.pruning.trunks import Trunk, cuts, fit_trunks, smaller_inputs
from edgeleaf_export.pruning.widths import Measure, choose_channels
from edgeleaf_export.views import View

log = logging.getLogger(__name__)

REFIT_PHOTOS = 128
IMPORTANCE_PHOTOS = 96
MAX_STEP = 2.0  # importance is a local estimate, so it is measured again each time the cost has halved
# How far above the goal a trunk may be, leaving the rest to narrower layers. Tried in this order.
HEADROOMS = (2.2, 1.4, 3.5)


def measure(graph: Graph, of: Measure) -> float:
    work = Work(graph)
    return float(of(work, work.widths))


@dataclass(frozen=True)
class Shrinker:
    graph: Graph
    evidence: Evidence
    views: list[View]  # training photos on which classifiers are refitted
    wanted: Array  # the reference's logits for them
    cost: Measure  # what to save
    resize: bool
    seed: int

    @cached_property
    def _inputs(self) -> list[Graph]:
        return [self.graph, *(smaller_inputs(self.graph) if self.resize else [])]

    @cached_property
    def _tried(self) -> dict[Graph, list[Trunk]]:
        return {}

    def trunks(self, sized: Graph) -> list[Trunk]:
        if sized not in self._tried:
            self._tried[sized] = fit_trunks(sized, cuts(sized), self.views, self.wanted)
        return self._tried[sized]

    def shrink(self, load: Measure, tries: int) -> tuple[Graph, Graph]:
        """The best graph whose `load` is at most 1, or as near as it can get: before and after narrowing."""
        loads = [measure(sized, load) for sized in self._inputs]
        options: list[Trunk] = []
        for headroom in HEADROOMS[:tries]:
            # Dropping trailing blocks saves less than a smaller input does, so only two sizes can compete.
            first = next((at for at, each in enumerate(loads) if each <= 1.6 * headroom), len(loads) - 1)
            trunks = [trunk for sized in self._inputs[first : first + 2] for trunk in self.trunks(sized)]
            best = min(trunks, key=lambda trunk: (max(measure(trunk.graph, load), headroom), trunk.loss))
            options += [] if best in options else [best]
        narrowed = [(trunk, self._narrow(trunk.graph, load)) for trunk in options]
        for trunk, result in narrowed:
            log.info("    %s, narrowed to %d layers: loss %.3f", trunk, len(result.graph.layers), result.loss)
        trunk, result = min(narrowed, key=lambda pair: (max(measure(pair[1].graph, load), 1), pair[1].loss))
        return trunk.graph, result.graph

    def refitted(self, graph: Graph) -> Graph:
        return self._with_new_classifier(graph).graph

    def _narrow(self, graph: Graph, load: Measure) -> Trunk:
        photos = affordable(graph, self.evidence.calibration(graph, REFIT_PHOTOS, self.seed))
        excess = measure(graph, load)
        rounds = int(np.ceil(np.log(max(excess, 1)) / np.log(MAX_STEP)))
        for limit in np.geomspace(excess, 1, rounds + 1)[1:]:
            channels = trace(graph)
            scores = importance(graph, channels, photos[:IMPORTANCE_PHOTOS])
            keep = choose_channels(graph, channels, scores, self.cost, load, limit)
            graph = cut_and_refit(graph, channels, keep, photos)
        return self._with_new_classifier(graph)

    def _with_new_classifier(self, graph: Graph) -> Trunk:
        return fit_trunks(graph, cuts(graph)[-1:], self.views, self.wanted)[0]
