"""From a reference graph to the model that ships, or a BudgetError."""

import logging
from dataclasses import dataclass, replace

from edgeleaf_export.candidates import Candidate, Stage, answers_on, first_engine, ready_for_int8
from edgeleaf_export.evidence import Evidence
from edgeleaf_export.gate import FAILED
from edgeleaf_export.graph import Graph
from edgeleaf_export.options import FORMATS, Options
from edgeleaf_export.passes.raw_input import read_raw_input
from edgeleaf_export.passes.simplify import simplify, simplify_for_int8
from edgeleaf_export.quantization.quantize import quantize
from edgeleaf_export.quantization.sensitivity import most_sensitive_first
from edgeleaf_export.search import Search, Tools
from edgeleaf_export.writers.tflite import beyond_tflite
from edgeleaf_runtime.errors import BudgetError, InputError

log = logging.getLogger(__name__)

FLOAT_SHARES = (0.03, 0.1, 0.3)  # of the layers, kept in float in turn when int8 loses too much
SENSITIVITY_PHOTOS = 24
DRAWN_HEADROOM = 1.5  # real leaves excite the later layers more than drawn ones do


@dataclass(frozen=True)
class Compiled:
    chosen: Candidate  # with the answers of every engine asked for
    candidates: list[Candidate]  # all that were judged
    pruned: bool


def compile_model(
    evidence: Evidence, options: Options, tools: Tools, student: Graph | None = None
) -> Compiled:
    if "tflite" in options.formats:
        for layer in beyond_tflite(evidence.reference)[:1]:
            raise InputError(
                f"Layer {layer.name} uses {layer.op.title()}, which TFLite cannot hold. The openvino and "
                "onnx formats would work: add --format openvino,onnx, or replace that layer."
            )
    start: Stage = ("Exact rewrites", _rewritten(evidence.reference, options))
    origin = ("Pretrained student", _rewritten(student, options)) if student else start
    search = Search(evidence, options, tools, origin, is_student=student is not None)
    finalists = search.finalists()
    # A ratio, a limit or a student was asked for by name, so there a mere pass is enough.
    for finalist in search.ranked(finalists, only_safe=options.may_stay_whole and not student):
        log.info("Checking %s on each engine", finalist.name)
        checked = on_every_engine(finalist, evidence, options)
        if checked.judgement(evidence).verdict != FAILED:
            return Compiled(checked, finalists, pruned=True)
    if options.may_stay_whole or not finalists:
        if finalists:
            log.info("Nothing smaller is safely within the budget, so the model will not be pruned")
        chosen = _convert("Unpruned", (start,), evidence, options)
        return Compiled(chosen, [*finalists, chosen], pruned=False)
    best = min(finalists, key=lambda each: each.judgement(evidence).drop.points)
    chosen = _convert(f"{best.name}, again", best.stages[:-1], evidence, options, best.graph)
    return Compiled(chosen, [*finalists, chosen], pruned=True)


def check_stored(graph: Graph, evidence: Evidence, options: Options) -> Compiled:
    """Each engine's file for a model that was searched for earlier goes through the same gate."""
    log.info("Checking the stored model on each engine")
    candidate = on_every_engine(
        Candidate("Stored", (("Stored search result", graph),), {}), evidence, options
    )
    judgement = candidate.judgement(evidence)
    if judgement.verdict == FAILED:
        raise BudgetError(f"The stored model {judgement.cause}. Raise --max-drop, or use --prune off.")
    return Compiled(candidate, [candidate], pruned=True)


def _rewritten(graph: Graph, options: Options) -> Graph:
    return read_raw_input(simplify_for_int8(graph)) if options.precision == "int8" else simplify(graph)


def on_every_engine(candidate: Candidate, evidence: Evidence, options: Options) -> Candidate:
    engines = [FORMATS[name] for name in options.formats]
    missing = [engine for engine in engines if engine not in candidate.answers]
    answers = candidate.answers | answers_on(
        missing, candidate.graph, options.precision == "float16", evidence
    )
    return replace(candidate, answers={engine: answers[engine] for engine in engines})


def _passes_in_float(graph: Graph, evidence: Evidence) -> bool:
    (answers,) = answers_on([first_engine(graph)], graph, False, evidence).values()
    return evidence.judge(answers).verdict != FAILED


def _convert(
    name: str, stages: tuple[Stage, ...], evidence: Evidence, options: Options, tried: Graph | None = None
) -> Candidate:
    """The last stage in its final precision. If int8 fails, its most sensitive layers stay in float.

    `tried` is its int8 form, if that was made already.
    """
    graph = stages[-1][1]

    def attempt(stage: Stage) -> tuple[Candidate, str]:
        log.info("Checking the %s model on each engine", stage[0])
        candidate = on_every_engine(Candidate(name, (*stages, stage), {}), evidence, options)
        judgement = candidate.judgement(evidence)
        return candidate, judgement.cause if judgement.verdict == FAILED else ""

    if options.precision != "int8":
        candidate, fault = attempt((options.precision, graph))
    else:
        log.info("Equalizing and quantizing")
        headroom = 1.0 if evidence.labelled else DRAWN_HEADROOM
        equalized, photos = ready_for_int8(graph, evidence)
        candidate, fault = attempt(("int8", tried or quantize(equalized, photos, headroom)))
        # Float layers cannot win back what pruning lost.
        if fault and (len(stages) == 1 or _passes_in_float(graph, evidence)):
            ranked = most_sensitive_first(equalized, candidate.graph, photos[:SENSITIVITY_PHOTOS])
            for count in sorted({max(round(share * len(ranked)), 1) for share in FLOAT_SHARES}):
                log.info("It %s. Keeping the %d most sensitive layers in float", fault, count)
                candidate, fault = attempt(
                    ("mostly int8", quantize(equalized, photos, headroom, ranked[:count]))
                )
                if not fault:
                    break
    if fault:
        advice = (
            "prune less, give more photos, or raise --effort"
            if len(stages) > 1
            else "leave out --int8 and --fp16"
        )
        raise BudgetError(
            f"The best model {fault}, so no package was written. Raise --max-drop, or {advice}."
        )
    return candidate
