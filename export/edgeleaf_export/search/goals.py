"""What the search saves, and how far it must go, as functions of a graph's widths."""

import numpy as np

from edgeleaf_export.data.data_set import DataSet
from edgeleaf_export.execution.runners import median_ms, written
from edgeleaf_export.ir import Array, Graph
from edgeleaf_export.passes.int8_kernels import suit_int8_kernels
from edgeleaf_export.passes.raw_input import read_raw_input
from edgeleaf_export.passes.simplify import simplify_for_int8
from edgeleaf_export.pruning.truncation import smaller_inputs
from edgeleaf_export.pruning.widths import Measure
from edgeleaf_export.quantization.quantize import quantize
from edgeleaf_export.search.options import Options
from edgeleaf_export.targets.costs import Costs, Work

SIZE_SHARE = 0.35  # how much a smaller file counts beside a shorter time
MARGINS = (1.15, 1.05)  # for errors in the predicted time and size, when they are limits
LEAST_SIDE = 96  # of a student that is made to meet a time


class Goals:
    def __init__(self, options: Options, costs: Costs, reference: Graph, start: Graph) -> None:
        self._options, self._costs, self._reference = options, costs, reference
        work = Work(start)
        self._whole = self._time_and_size(work, work.widths)

    def _time_and_size(self, work: Work, widths: Array) -> Array:
        return np.stack([work.terms(widths) @ self._costs.int8_rates, work.int8_bytes(widths) / 1e6], -1)

    def cost(self, work: Work, widths: Array) -> Array:
        """Time and size together, as a share of the unpruned model's."""
        size = (
            0.9
            if self._options.max_mb and not (self._options.min_speedup or self._options.max_ms)
            else SIZE_SHARE
        )
        return np.asarray(self._time_and_size(work, widths) / self._whole @ [1 - size, size])

    def required(self, slowness: float = 1.0) -> Measure:
        """The user's own goal: at most 1 when it is met. --max-ms expects `slowness` times the prediction."""
        options = self._options
        if isinstance(options.prune, float):
            return scaled(Work.multiply_adds, 1 / ((1 - options.prune) * self._reference.multiply_adds))
        reference_ms = self._costs.milliseconds(self._reference, int8=False)
        faster = reference_ms / options.min_speedup if options.min_speedup else np.inf
        limits = [min(faster, (options.max_ms or np.inf) / slowness), options.max_mb or np.inf]
        return lambda work, widths: (self._time_and_size(work, widths) * MARGINS / limits).max(-1)


def int8_ms(graph: Graph, data: DataSet, costs: Costs) -> float:
    """Its time on LiteRT: measured here, or predicted from the op costs that a target measured."""
    if costs.of_target:
        return costs.milliseconds(graph)
    engine, files = written(quantize(suit_int8_kernels(graph), data.calibration(graph.input, 4)))
    return median_ms(engine, [(graph.input, files)])[0]


def within_time(student: Graph, most_ms: float, data: DataSet, costs: Costs) -> Graph:
    """The student at the largest input that meets the time, or else the smallest."""
    for graph in [student, *(each for each in smaller_inputs(student) if each.height >= LEAST_SIDE)]:
        if int8_ms(read_raw_input(simplify_for_int8(graph)), data, costs) * MARGINS[0] <= most_ms:
            break
    return graph


def scaled(measure: Measure, times: float) -> Measure:
    return lambda work, widths: measure(work, widths) * times
