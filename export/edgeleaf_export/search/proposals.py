"""The models that may ship, in order of preference. Each is asked for only if the one before it failed."""

import logging
from collections.abc import Iterator

from edgeleaf_export.ir import Graph
from edgeleaf_export.quantization.quantize import quantize, ready_for_int8
from edgeleaf_export.quantization.sensitivity import most_sensitive_first
from edgeleaf_export.search.candidates import Candidate, Stages
from edgeleaf_export.search.schedule import Search
from edgeleaf_export.validation.gate import FAILED

log = logging.getLogger(__name__)

FLOAT_SHARES = (0.03, 0.1, 0.3)  # of the layers, kept in float in turn when int8 loses too much
SENSITIVITY_PHOTOS = 24
DRAWN_HEADROOM = 1.5  # real leaves excite the later layers more than drawn ones do


def proposals(search: Search) -> Iterator[Candidate]:
    search.run()
    finalists, may_stay_whole = search.finalists, search.options.may_stay_whole
    # A ratio, a limit or a student was asked for by name, so there a mere pass is enough.
    yield from search.ranked(only_safe=may_stay_whole and not search.student)
    if search.unpruned and (may_stay_whole or not finalists):
        if finalists:
            log.info("Nothing smaller is safely within the budget, so the model will not be pruned")
        yield from _precisions(search, "Unpruned", search.unpruned)
    else:
        best = min(finalists, key=lambda each: finalists[each].drop.points)
        yield from _precisions(search, f"{best.name}, again", best.stages[:-1], best.graph)


def _precisions(search: Search, name: str, stages: Stages, int8: Graph | None = None) -> Iterator[Candidate]:
    """The last stage in its final precision, and then with more of its most sensitive layers in float."""
    graph, pruned, precision = stages[-1][1], len(stages) > 1, search.options.precision
    if precision != "int8":
        yield Candidate(name, (*stages, (precision, graph)), pruned)
        return
    log.info("Equalizing and quantizing")
    headroom = 1.0 if search.data.labelled else DRAWN_HEADROOM
    equalized, photos = ready_for_int8(graph, search.data)
    int8 = int8 or quantize(equalized, photos, headroom)
    yield Candidate(name, (*stages, (precision, int8)), pruned)
    if pruned and search.judge(graph).verdict == FAILED:  # float layers cannot win back what pruning lost
        return
    ranked = most_sensitive_first(equalized, int8, photos[:SENSITIVITY_PHOTOS])
    for count in sorted({max(round(share * len(ranked)), 1) for share in FLOAT_SHARES}):
        log.info("Keeping the %d most sensitive layers in float", count)
        mixed = quantize(equalized, photos, headroom, ranked[:count])
        yield Candidate(name, (*stages, ("mostly int8", mixed)), pruned)
