"""What the search saves, and how far it must go, as functions of a graph's widths."""

import numpy as np

from edgeleaf_export.ir import Array, Graph
from edgeleaf_export.pruning.widths import Measure
from edgeleaf_export.search.options import Options
from edgeleaf_export.targets.costs import Costs, Work

SIZE_SHARE = 0.35  # how much a smaller file counts beside a shorter time
MARGINS = (1.15, 1.05)  # for errors in the predicted time and size, when they are limits


class Goals:
    def __init__(self, options: Options, costs: Costs, reference: Graph, start: Graph) -> None:
        self._options, self._costs, self._reference = options, costs, reference
        work = Work(start)
        self._whole = self._time_and_size(work, work.widths)

    def _time_and_size(self, work: Work, widths: Array) -> Array:
        return np.stack([work.terms(widths) @ self._costs.int8_rates, work.int8_bytes(widths) / 1e6], -1)

    def cost(self, work: Work, widths: Array) -> Array:
        """Time and size together, as a share of the unpruned model's."""
        size = 0.9 if self._options.max_mb and not self._options.min_speedup else SIZE_SHARE
        return np.asarray(self._time_and_size(work, widths) / self._whole @ [1 - size, size])

    def required(self) -> Measure | None:
        """The user's own goal, if there is one: at most 1 when it is met."""
        options = self._options
        if isinstance(options.prune, float):
            return scaled(Work.multiply_adds, 1 / ((1 - options.prune) * self._reference.multiply_adds))
        if not (options.min_speedup or options.max_mb):
            return None
        reference_ms = self._costs.milliseconds(self._reference, int8=False)
        limits = [
            reference_ms / options.min_speedup if options.min_speedup else np.inf,
            options.max_mb or np.inf,
        ]
        return lambda work, widths: (self._time_and_size(work, widths) * MARGINS / limits).max(-1)


def scaled(measure: Measure, times: float) -> Measure:
    return lambda work, widths: measure(work, widths) * times
