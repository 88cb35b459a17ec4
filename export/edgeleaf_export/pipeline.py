"""The whole export: a source model and photos go in, and judged files come out."""

import logging
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from typing import Any

from threadpoolctl import threadpool_limits

from edgeleaf_export.data.data_set import DataSet
from edgeleaf_export.execution.runners import on_engine, written
from edgeleaf_export.execution.teacher import GraphTeacher, Teacher, graph_of
from edgeleaf_export.ir import Graph
from edgeleaf_export.packaging.package import Files, Written
from edgeleaf_export.packaging.report import Report
from edgeleaf_export.packaging.reporting import make_report
from edgeleaf_export.packaging.stored import StoredModel
from edgeleaf_export.rejection.fitting import Rejection, fit_rejection
from edgeleaf_export.search.candidates import Candidate, Judged
from edgeleaf_export.search.checkpoints import checkpoints
from edgeleaf_export.search.options import FORMATS, Options
from edgeleaf_export.search.proposals import proposals
from edgeleaf_export.search.schedule import Search
from edgeleaf_export.targets.costs import Costs
from edgeleaf_export.targets.litert import beyond_tflite
from edgeleaf_export.validation.gate import FAILED, worst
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
    deadline: float = math.inf,
) -> Exported:
    """The source is the reference, which the budget is against. With a student it need only be a teacher.

    The search tries nothing that it expects to end after the `deadline`, a time on the monotonic clock.
    """
    job = _Job(source, data, options, student)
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

    return job.search(
        limits, costs or Costs(), rejection if data.labelled else lambda _: Rejection(), deadline
    )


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


class _Job:
    def __init__(
        self, source: Source, data: DataSet, options: Options, student: Source | None = None
    ) -> None:
        self.source, self.data, self.options, self.student = source, data, options, student
        self.notes = [*source.notes, *([] if data.labelled else [NOT_MEASURED])]

    def limits(self) -> Options:
        """The options that the search works to."""
        options, graph = self.options, graph_of(self.source.model)
        if not (graph or self.student):
            raise InputError(
                "This model cannot be compiled, but it can teach one: add --student mobilenetv2."
            )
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

    def search(
        self,
        limits: Options,
        costs: Costs,
        rejection: Callable[[Graph], Rejection],
        deadline: float = math.inf,
    ) -> Exported:
        reference, student = self.source.model, self.student and self.student.model
        validator = Validator(reference, self.data, limits.max_drop)
        models = reference.fingerprint, student and student.fingerprint
        # BLAS's idle threads would spin on the cores that Keras needs.
        with (
            checkpoints(models, self.data.fingerprint, limits, costs) as extend,
            threadpool_limits(1, "blas"),
        ):
            search = Search(
                validator, limits, costs, graph_of(student) if student else None, extend, deadline
            )
            return self.first_to_pass(proposals(search), validator, rejection, search.finalists)

    def first_to_pass(
        self,
        candidates: Iterable[Candidate],
        validator: Validator,
        rejection: Callable[[Graph], Rejection],
        finalists: Judged,
    ) -> Exported:
        """Finish each graph, write it once, and judge those bytes on every engine."""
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
        else:
            advice = "prune less, give more photos, or raise --effort" if finalists else "use --prune off"
            raise BudgetError(
                f"The best model {judgement.cause}, so no package was written. Raise --max-drop, or "
                f"{advice if candidate.pruned else 'leave out --int8 and --fp16'}."
            )
        if (mb := len(model.measured_file) / 1e6) > (self.options.max_mb or math.inf):
            raise BudgetError(f"The model came to {mb:.3f} MB, over the limit. Ask for a lower --max-mb.")
        if finalists and not candidate.pruned:
            self.notes.append("Nothing smaller was safely within the budget, so the model is not pruned.")
        files = model.package(self.source.model, self.source.files)
        judged = finalists | {candidate: finalists.get(candidate, judgement)}
        validator = replace(
            validator, reference=self.source.model
        )  # a stored model was judged against itself
        report = make_report(model, files, gates, candidate, judged, validator, self.notes)
        return Exported(files, report, candidate.graph)

    def _manifest(self, candidate: Candidate, fit: Rejection) -> Manifest:
        source, graph, reference = self.source, candidate.graph, graph_of(self.source.model)
        inside, licence = source.architecture, source.licence
        if candidate.pruned and self.student:
            inside = f"A {self.student.architecture} student, distilled from the {inside}"
            licence += f" Student: {self.student.licence}."
        if candidate.pruned and reference:
            share = graph.multiply_adds / reference.multiply_adds
            inside += f", pruned to {share:.1%} of the reference's multiply-adds"
        inside += f", at {graph.width}x{graph.height} px" if candidate.pruned else ", not pruned"
        provenance = {"edgeleaf": version("edgeleaf"), "inside": inside, **source.provenance}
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
