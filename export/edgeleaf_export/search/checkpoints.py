"""Keep each finished stage of a search, so that an interrupted one resumes."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from edgeleaf_export.cache import cache_folder, cache_key, remember
from edgeleaf_export.ir import Graph
from edgeleaf_export.ir.storage import graph_from_bytes, graph_to_bytes
from edgeleaf_export.search.candidates import Stages
from edgeleaf_runtime.errors import BudgetError

log = logging.getLogger(__name__)

# Adds a stage, from its title and the way to make it from the last.
Extend = Callable[[Stages, str, Callable[[Graph], Graph]], Stages]


@contextmanager
def checkpoints(*job: object) -> Iterator[Extend]:
    """They go once the search has an answer, even a missed budget."""
    folder = cache_folder("searches") / cache_key(*job)
    if folder.exists():
        log.info("Resuming the search where it stopped")

    def extend(stages: Stages, title: str, make: Callable[[Graph], Graph]) -> Stages:
        key = [*(name for name, _ in stages), title]
        data = remember(folder, key, lambda: graph_to_bytes(make(stages[-1][1])))
        return *stages, (title, graph_from_bytes(data))

    try:
        yield extend
    except BudgetError:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    shutil.rmtree(folder, ignore_errors=True)
