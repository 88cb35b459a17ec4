"""Keep each finished stage of a search, for one that is interrupted or misses its budget."""

import json
import logging
import shutil
from collections.abc import Callable
from pathlib import Path

from edgeleaf_export.cache import cache_folder, cache_key, entry, load, save
from edgeleaf_export.deadline import Deadline
from edgeleaf_export.ir import Graph
from edgeleaf_export.ir.storage import graph_from_bytes, graph_to_bytes
from edgeleaf_export.search.candidates import Candidate, Stages
from edgeleaf_runtime.package import sha256

log = logging.getLogger(__name__)

BEST = "best"


class Checkpoints:
    def __init__(self, deadline: Deadline, *job: object) -> None:
        """`job` is all that shapes every stage."""
        self._folder = cache_folder("searches") / cache_key(deadline.seconds, *job)
        self._interruption = deadline.interruption
        if self._folder.exists():
            log.info("Resuming the search where it stopped")

    def extend(self, stages: Stages, title: str, make: Callable[[Graph], Graph], *settings: object) -> Stages:
        """Add the stage that `make` makes from the last. `settings` are whatever else shapes it."""
        path = entry(self._folder, sha256(graph_to_bytes(stages[-1][1])), title, settings)
        if (data := load(path)) is None:
            self._save(path, data := graph_to_bytes(make(stages[-1][1])))
        return *stages, (title, graph_from_bytes(data))

    def keep_best(self, candidate: Candidate) -> None:
        """The model that came nearest to a budget that was missed."""
        for place, (_, graph) in enumerate(candidate.stages):
            self._save(entry(self._folder, BEST, place), graph_to_bytes(graph))
        facts = candidate.name, [title for title, _ in candidate.stages], candidate.pruned, candidate.number
        self._save(entry(self._folder, BEST), json.dumps(facts).encode())

    def best(self) -> Candidate | None:
        if (facts := load(entry(self._folder, BEST))) is None:
            return None
        name, titles, pruned, number = json.loads(facts)
        stored = {place: load(entry(self._folder, BEST, place)) for place in range(len(titles))}
        stages = tuple((titles[place], graph_from_bytes(data)) for place, data in stored.items() if data)
        return Candidate(name, stages, pruned, number) if len(stages) == len(titles) else None

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _save(self, path: Path, data: bytes) -> None:
        if not self._interruption.is_set():  # or it may have been cut short
            save(path, data)
