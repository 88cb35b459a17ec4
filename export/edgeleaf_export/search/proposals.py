"""The models that may ship, in order of preference. Each is asked for only if the one before it failed."""

import logging
import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from edgeleaf_export.deadline import Deadline
from edgeleaf_export.execution.teacher import graph_of
from edgeleaf_export.ir import Graph
from edgeleaf_export.passes.raw_input import read_raw_input
from edgeleaf_export.passes.simplify import simplify, simplify_for_int8
from edgeleaf_export.quantization.quantize import quantize, ready_for_int8
from edgeleaf_export.quantization.sensitivity import most_sensitive_first
from edgeleaf_export.search.candidates import Candidate, Stages
from edgeleaf_export.search.compression import Compression
from edgeleaf_export.search.finalists import Finalists
from edgeleaf_export.search.schedule import Bisection
from edgeleaf_export.targets.costs import Costs
from edgeleaf_export.validation.gate import FAILED

log = logging.getLogger(__name__)

Distil = Callable[[Deadline], Graph | None]  # trains a student in full, if it can in the time

EXACT, PRETRAINED, DISTILLED = "Exact rewrites", "Pretrained student", "Distilled student"  # first stages
SLOW_MS = 2.5  # by the stored costs, over three times the default student's
RATIO_SHARE = 0.4  # of one finalist's training, for a fixed --prune RATIO
FLOAT_SHARES = (0.03, 0.1, 0.3)  # of the layers, kept in float in turn when int8 loses too much
SENSITIVITY_PHOTOS = 24
DRAWN_HEADROOM = 1.5  # real leaves excite the later layers more than drawn ones do


def proposals(finalists: Finalists, student: Graph | None, distil: Distil | None) -> Iterator[Candidate]:
    """With a `student`, only that may ship. Otherwise the reference must have a graph."""
    if best := finalists.kept.best():
        log.info("Trying the model that came nearest to the last budget")
        yield best
    options, reference = finalists.options, graph_of(finalists.validator.reference)
    source = student or reference
    assert source
    start = _first_stage(finalists, PRETRAINED if student else EXACT, source)
    may_stay_whole = options.may_stay_whole and not student
    if may_stay_whole and options.prune == "auto" and finalists.has_time(start[0][1], to_prune=True):
        finalists.add("Unpruned", start, pruned=False)
    if student or options.prune != "off" or options.sparsity:
        _search(finalists, start, distil)
    # A ratio, a limit or a student was asked for by name, so there a mere pass is enough.
    yield from finalists.ranked(only_safe=may_stay_whole)
    judged = finalists.judged
    if smaller := [each for each in judged if each.pruned]:
        if not may_stay_whole:
            yield from _precisions(finalists, min(smaller, key=lambda each: judged[each].drop.points))
            return
        log.info("Nothing smaller is safely within the budget, so the model will not be pruned")
    unpruned = next((each for each in judged if not each.pruned), None)
    yield from _precisions(finalists, unpruned or _converted(finalists, start))


def _first_stage(finalists: Finalists, title: str, graph: Graph) -> Stages:
    int8 = finalists.options.precision == "int8"
    return ((title, read_raw_input(simplify_for_int8(graph)) if int8 else simplify(graph)),)


def _search(finalists: Finalists, start: Stages, distil: Distil | None) -> None:
    """Pruning is quick, and enough on easy photos. Where it resists, the time goes to a student."""
    options, is_student = finalists.options, start[0][0] == PRETRAINED
    is_slow = options.prune == "auto" and options.precision == "int8" and _ms(start[0][1]) > SLOW_MS
    compression = Compression(finalists, start)
    bisection = Bisection(finalists, compression)
    if not (distil and (is_student or is_slow)):
        _prune(finalists, compression, bisection)
        return
    enough_ms = math.inf if is_student or options.has_goal else SLOW_MS
    if options.prune != "off":
        _prune(finalists, compression, bisection, enough_ms)
    if any(_ms(each.graph) <= enough_ms for each in finalists.ranked(only_safe=True)):
        return
    if graph := distil(finalists.deadline_for(start[0][1])):
        taught = Compression(finalists, _first_stage(finalists, DISTILLED, graph))
        if not options.may_stay_whole or finalists.judged[finalists.add("Student", taught.start)].safe:
            _prune(finalists, taught, Bisection(finalists, taught))
    if not finalists.ranked(only_safe=True) and not (is_student and graph) and not options.has_goal:
        _prune(finalists, compression, bisection)


def _prune(
    finalists: Finalists, compression: Compression, bisection: Bisection, slowest_ms: float | None = None
) -> None:
    options, start = finalists.options, compression.start
    (origin, _), every = start[0], finalists.effort.finalists
    name = "Pruned student" if origin == DISTILLED else "Pruned"
    if options.has_goal:
        stages = compression.to_goal()
        if stages is start and origin == PRETRAINED:
            stages = compression.refitted()
        if stages is start and not options.sparsity:  # nothing is more accurate than the whole
            if origin == DISTILLED:
                finalists.add("Student", stages)
        elif options.prune == "auto":
            finalists.add(name, stages, every)
        # At full size only a little training is affordable, and a good refit is better without it.
        elif not finalists.judged[finalists.add(name, stages)].safe:
            finalists.add(f"{name} and trained", stages, RATIO_SHARE)
        return
    if options.prune == "auto":
        bisection.run(slowest_ms)
    if origin == PRETRAINED and not slowest_ms and not finalists.ranked(only_safe=True):
        finalists.add("Retrained", compression.refitted(), every)
    elif options.sparsity and not slowest_ms and (options.prune == "off" or not finalists.judged):
        finalists.add("Retrained", start, every)


def _ms(graph: Graph) -> float:
    return Costs().milliseconds(graph)


def _converted(finalists: Finalists, start: Stages) -> Candidate:
    graph, precision = start[0][1], finalists.options.precision
    if precision == "int8":
        log.info("Equalizing and quantizing")
        graph = quantize(*ready_for_int8(graph, finalists.data), _headroom(finalists))
    return Candidate("Unpruned", (*start, (precision, graph)), pruned=False)


def _headroom(finalists: Finalists) -> float:
    return 1.0 if finalists.data.labelled else DRAWN_HEADROOM


def _precisions(finalists: Finalists, candidate: Candidate) -> Iterator[Candidate]:
    """The candidate, and then with more and more of its most sensitive layers in float."""
    yield candidate
    stages = candidate.stages[:-1]
    if finalists.options.precision != "int8":
        return
    if candidate.pruned and finalists.judge(stages[-1][1]).verdict == FAILED:
        return  # float layers cannot win back what pruning lost
    equalized, photos = ready_for_int8(stages[-1][1], finalists.data)
    ranked = most_sensitive_first(equalized, candidate.graph, photos[:SENSITIVITY_PHOTOS])
    for count in sorted({max(round(share * len(ranked)), 1) for share in FLOAT_SHARES}):
        log.info("Keeping the %d most sensitive layers in float", count)
        mixed = quantize(equalized, photos, _headroom(finalists), ranked[:count])
        yield replace(
            candidate, name=f"{candidate.name}, partly float", stages=(*stages, ("mostly int8", mixed))
        )
