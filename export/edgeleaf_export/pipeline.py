"""The whole export: a source model and photos go in, and judged files come out."""

import logging
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from typing import Any

from threadpoolctl import threadpool_limits

from edgeleaf_export.data.data_set import DataSet
from edgeleaf_export.deadline import Deadline
from edgeleaf_export.execution.runners import on_engine, written
from edgeleaf_export.execution.teacher import GraphTeacher, Teacher, graph_of
from edgeleaf_export.ir import Graph
from edgeleaf_export.packaging.package import Files, Written
from edgeleaf_export.packaging.report import Report
from edgeleaf_export.packaging.reporting import make_report
from edgeleaf_export.packaging.stored import StoredModel
from edgeleaf_export.rejection.fitting import Rejection, fit_rejection
from edgeleaf_export.search.candidates import Candidate, Judged
from edgeleaf_export.search.checkpoints import Checkpoints
from edgeleaf_export.search.finalists import Finalists
from edgeleaf_export.search.options import FORMATS, Options
from edgeleaf_export.search.proposals import DISTILLED, PRETRAINED, proposals
from edgeleaf_export.targets.costs import Costs
from edgeleaf_export.targets.litert import beyond_tflite
from edgeleaf_export.validation.gate import FAILED, Judgement, least_budget, worst
from edgeleaf_export.validation.validator import Validator
from edgeleaf_export.wording import some
from edgeleaf_runtime.errors import BudgetError, InputError
from edgeleaf_runtime.manifest import Manifest

log = logging.getLogger(__name__)

NOT_MEASURED = (
    "Accuracy was not measured in this export: the files were checked on drawn leaves. "
    "Add --data PHOTOS to measure it."
)
NOT_FITTED = (
    "Without photos the model is not calibrated, and cannot tell a leaf from other things: "
    "it is unsure only of dark, blurred and blank photos, and between classes. Add --data PHOTOS."
)
# Kept free under --max-mb for the familiarity branch, which then shrinks to the room that is left.
RESERVED_MB, RESERVED_SHARE = 0.04, 0.08
WRAPPING_BYTES = 6000  # about what metadata and the branch's ops add to model.tflite


@dataclass(frozen=True)
class Source:
    """A model, and what its package says of it."""

    model: Teacher
    name: str
    architecture: str
    licence: str
    provenance: Mapping[str, Any] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)  # for the package, beside the compiler's own
    notes: tuple[str, ...] = ()  # for the report


# Trains a student in full, or gives None if it cannot in the time. It keeps what it has trained.
Distil = Callable[[Deadline], Source | None]


@dataclass(frozen=True)
class Exported:
    files: Files  # all but the reports
    report: Report
    graph: Graph  # before calibration and familiarity


def export_model(
    source: Source,
    data: DataSet,
    options: Options,
    student: Source | None = None,
    costs: Costs | None = None,
    deadline: Deadline | None = None,
    distil: Distil | None = None,
) -> Exported:
    """The source is the reference, which the budget is against. With a student it need only be a teacher.

    `distil` is called if a quick search does not do. At the `deadline`, the best model so far is returned.
    """
    job = _Job(source, data, options, student, distil, deadline or Deadline())
    limits, labels, seen = job.limits(), source.model.labels, {sample.truth for sample in data.train}
    if not data.labelled:
        job.notes.append(NOT_FITTED)
    elif unseen := [label for index, label in enumerate(labels) if index not in seen]:
        job.notes.append(
            f"With no photos of {some(unseen)}, a foreign photo that is taken for one may pass as a leaf."
        )

    def rejection(graph: Graph) -> Rejection:
        log.info("Fitting familiarity, and calibrating")
        used = len(written(graph, options.precision == "float16")[1][0]) if options.max_mb else 0
        return fit_rejection(graph, data, (options.max_mb or math.inf) * 1e6 - used - WRAPPING_BYTES)

    return job.search(limits, costs or Costs(), rejection if data.labelled else lambda _: Rejection())


def export_stored(source: Source, stored: StoredModel, data: DataSet, options: Options) -> Exported:
    """Export the source from what was stored of it, with no photos. `data` is synthetic."""
    job, reference = _Job(source, data, options), graph_of(source.model)
    assert reference
    if options.prune == "off":
        return job.search(options, Costs(), lambda graph: stored.unpruned_rejection(reference, graph))
    graph, labels = stored.pruned(), source.model.labels
    # Its rounding passed the gate on real photos. What is left to check is that the engines agree on it.
    validator = Validator(GraphTeacher(graph, labels), data, options.max_drop)
    candidate = Candidate("Stored", (("Stored search result", graph),))
    exported = job.first_to_pass([candidate], validator, lambda _: stored.rejection("pruned"), {})
    return replace(exported, report=stored.with_scores(exported.report, labels))


@dataclass
class _Job:
    source: Source
    data: DataSet
    options: Options
    student: Source | None = None
    distil: Distil | None = None
    deadline: Deadline = field(default_factory=Deadline)

    def __post_init__(self) -> None:
        self.notes = [*self.source.notes, *([] if self.data.labelled else [NOT_MEASURED])]
        self._distilled: Source | None = None

    def limits(self) -> Options:
        """The options that the search works to."""
        options, graph = self.options, graph_of(self.source.model)
        if not (graph or self.student):
            raise InputError("This model cannot be compiled, but it can teach one: give a student.")
        for layer in beyond_tflite(graph)[:1] if graph and "tflite" in options.formats else ():
            raise InputError(
                f"Layer {layer.name} uses {layer.op.title()}, which TFLite cannot hold. The openvino and "
                "onnx formats would work: add --format openvino,onnx, or replace that layer."
            )
        covered = {sample.truth for sample in self.data.train} & {sample.truth for sample in self.data.val}
        missing = [label for index, label in enumerate(self.source.model.labels) if index not in covered]
        # A smaller model would forget these classes, and the gate could not tell.
        if missing and (options.prune != "off" or options.sparsity or self.student):
            cause = f"there are no training and validation photos of {some(missing)}"
            if not options.may_stay_whole or self.student:
                raise InputError(f"The model cannot be pruned safely: {cause}. Add some, or use --prune off.")
            self.notes.append(f"The model was not pruned: {cause}.")
            return replace(options, prune="off")
        if options.max_mb:
            return replace(options, max_mb=options.max_mb - min(RESERVED_MB, RESERVED_SHARE * options.max_mb))
        return options

    def search(self, limits: Options, costs: Costs, rejection: Callable[[Graph], Rejection]) -> Exported:
        reference, student = self.source.model, self.student and self.student.model
        validator = Validator(reference, self.data, limits.max_drop)
        models = reference.fingerprint, self.student and self.student.name
        # The budget and the formats steer which stages are made, and shape none.
        shaping = replace(limits, max_drop=0, formats=tuple(FORMATS))
        kept = Checkpoints(self.deadline, models, self.data.fingerprint, shaping, costs)
        finalists = Finalists(validator, limits, costs, kept, self.deadline)
        candidates = proposals(
            finalists, graph_of(student) if student else None, self.distil and self._distil
        )
        with threadpool_limits(1, "blas"):  # its idle threads would spin on the cores that Keras needs
            exported = self.first_to_pass(candidates, validator, rejection, finalists.judged, kept.keep_best)
        ms = [each.ms for each in exported.report.engines if each.engine == "litert" and not costs.of_target]
        if ms and ms[0] > (limits.max_ms or math.inf):
            raise BudgetError(f"The model took {ms[0]:.2f} ms, over the limit. Try again on a quiet machine.")
        if not self.deadline.interruption.is_set():
            kept.discard()
        return exported

    def _distil(self, deadline: Deadline) -> Graph | None:
        self._distilled = self.distil(deadline) if self.distil else None
        return graph_of(self._distilled.model) if self._distilled else None

    def first_to_pass(
        self,
        candidates: Iterable[Candidate],
        validator: Validator,
        rejection: Callable[[Graph], Rejection],
        finalists: Judged,
        keep: Callable[[Candidate], None] = lambda _: None,
    ) -> Exported:
        """Finish each graph, write it once, and judge those bytes on every engine.

        If none passes, `keep` is given the one that came nearest.
        """
        misses: dict[Candidate, Judgement] = {}
        for candidate in candidates:
            fit = rejection(candidate.graph)
            engines = [FORMATS[name] for name in self.options.formats]
            model = Written.of(fit.applied(candidate.graph), self._manifest(candidate, fit), engines)
            log.info("Checking the package's files on each engine (%s)", candidate.name)
            runners = [on_engine(*each) for each in model.models.items()]
            gates = validator.evaluate(runners, model.graph.input, candidate.number)
            if (judgement := worst(gates)).verdict != FAILED:
                break
            log.info("  It %s", judgement.cause)
            misses[candidate] = max(gates, key=least_budget)
        else:
            keep(nearest := min(misses, key=lambda each: least_budget(misses[each])))
            raise BudgetError(self._missed(nearest, misses[nearest]))
        if (mb := len(model.measured_file) / 1e6) > (self.options.max_mb or math.inf):
            raise BudgetError(f"The model came to {mb:.3f} MB, over the limit. Ask for a lower --max-mb.")
        if any(each.pruned for each in finalists) and not candidate.pruned:
            self.notes.append("Nothing smaller was safely within the budget, so the model is not pruned.")
        if self.deadline.interruption.is_set():
            self.notes.append("The export was interrupted, so this is the best model that it had by then.")
        self.notes += student.notes if (student := self._student_in(candidate)) else ()
        files = model.package(self.source.model, self.source.files)
        judged = finalists | {candidate: finalists.get(candidate, judgement)}
        validator = replace(
            validator, reference=self.source.model
        )  # a stored model was judged against itself
        report = make_report(model, files, gates, candidate, judged, validator, self.notes)
        return Exported(files, report, candidate.graph)

    def _missed(self, nearest: Candidate, judgement: Judgement) -> str:
        other = (
            "prune less, or give more photos or --minutes"
            if nearest.pruned
            else "leave out --int8 and --fp16"
        )
        again = "" if self.deadline.interruption.is_set() else ", without training again"
        return (
            f"The best model {judgement.cause}, so no package was written. The same command with --max-drop "
            f"{least_budget(judgement):g} ships it{again}. Otherwise, {other}."
        )

    def _student_in(self, candidate: Candidate) -> Source | None:
        origin = candidate.stages[0][0]
        if origin == DISTILLED and not self._distilled:  # the candidate is from an earlier run
            self._distil(self.deadline)
        return {PRETRAINED: self.student, DISTILLED: self._distilled}.get(origin)

    def _manifest(self, candidate: Candidate, fit: Rejection) -> Manifest:
        source, graph, reference = self.source, candidate.graph, graph_of(self.source.model)
        inside, licence = source.architecture, source.licence
        if student := self._student_in(candidate):
            inside = f"A {student.architecture} student, distilled from the {inside}"
            licence += f" Student: {student.licence.rstrip('.')}."
        if candidate.pruned and reference:
            share = graph.multiply_adds / reference.multiply_adds
            inside += f", pruned to {share:.1%} of the reference's multiply-adds"
        inside += f", at {graph.width}x{graph.height} px" if candidate.pruned else ", not pruned"
        provenance = {"edgeleaf": version("edgeleaf"), "inside": inside, **source.provenance}
        provenance |= {"student": student.provenance} if student and student.provenance else {}
        return Manifest(
            source.name,
            source.model.labels,
            graph.input,
            source.model.input,
            self.options.precision,
            licence,
            provenance=provenance | asdict(self.options),
            unsure=fit.thresholds,
            temperature=fit.temperature,
        )
