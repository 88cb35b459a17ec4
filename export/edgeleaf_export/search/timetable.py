"""How long this machine will take to finish an export, which every earlier step must leave free."""

import timeit
from collections.abc import Callable
from functools import cache, cached_property

from edgeleaf_export.data.data_set import DataSet
from edgeleaf_export.data.views import field_mix, render
from edgeleaf_export.execution.runners import on_engine, written
from edgeleaf_export.execution.teacher import Teacher
from edgeleaf_export.ir import Array, Graph
from edgeleaf_export.validation.validator import gate_views
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.parallel import WORKERS

PHOTOS = 4 * WORKERS  # that each speed is measured on
FIXED_SECONDS = 8.0  # writing, timing and the page
FITTING_VIEWS, PROFILE_VIEWS = 1280, 512  # about those of familiarity and calibration, and of the report


class Timetable:
    def __init__(self, reference: Teacher, data: DataSet, engines: int) -> None:
        self._reference, self._data, self._engines = reference, data, engines
        self._views, self._gate_views = field_mix(data.train, PHOTOS), len(gate_views(data))
        self._running = cache(lambda graph: self._each(on_engine(*written(graph)), graph.input))

    def finishing(self, graph: Graph) -> float:
        """The seconds from choosing this graph to publishing its package."""
        scored, engines = len(self._data.test) + len(self._data.field), self._engines
        shared = FITTING_VIEWS + PROFILE_VIEWS + engines * scored
        return (
            FIXED_SECONDS
            + self._rendering * (shared + scored + self._gate_views)
            + self._running(graph) * (shared + engines * self._gate_views)
            + self._referring * (scored + PROFILE_VIEWS)
        )

    def judging(self, graph: Graph) -> float:
        """The seconds to quantize this float graph and pass it through the gate once."""
        return FIXED_SECONDS + (self._rendering + self._running(graph)) * (self._gate_views + FITTING_VIEWS)

    @cached_property
    def _rendering(self) -> float:
        return _seconds_each(lambda: render(self._views, self._reference.input))

    @cached_property
    def _referring(self) -> float:
        return self._each(self._reference.logits, self._reference.input)

    def _each(self, run: Callable[[Array], Array], size: Resize) -> float:
        photos = render(self._views, size)
        return _seconds_each(lambda: run(photos))


def _seconds_each(work: Callable[[], object]) -> float:
    """The first run also loads the model."""
    return min(timeit.repeat(work, repeat=3, number=1)) / PHOTOS
