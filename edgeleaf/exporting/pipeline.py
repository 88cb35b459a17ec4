"""One export, from a checked request to the files of its package."""

import json
import logging
import math
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from importlib.metadata import version

from threadpoolctl import threadpool_limits

from edgeleaf.exporting.page import report_page
from edgeleaf.exporting.reporting import make_report
from edgeleaf.exporting.samples import samples_of
from edgeleaf.exporting.source import Source, open_source, splits_of, student_graph
from edgeleaf.exporting.stated import Stated
from edgeleaf.models import builtin
from edgeleaf.models.catalogue import Backbone, backbone_named
from edgeleaf.models.names import BUILT_IN
from edgeleaf.models.trained import Card
from edgeleaf.photos import PhotoSet
from edgeleaf.photos.marks import MARKS, MARKS_FILE, SAMPLE, Learnt, photo_marks, spread
from edgeleaf.photos.unseen import field_photos, not_learnt
from edgeleaf.photos.wording import some
from edgeleaf.training.loop import fit
from edgeleaf_export.cache import cache_folder, cache_key, remember
from edgeleaf_export.candidates import WRITERS, first_engine
from edgeleaf_export.compiler import Compiled, check_stored, compile_model
from edgeleaf_export.costs import Costs
from edgeleaf_export.evidence import Evidence, Remember, drawn_splits
from edgeleaf_export.graph import Graph
from edgeleaf_export.options import Options
from edgeleaf_export.packaging import package_files
from edgeleaf_export.report import Report
from edgeleaf_export.search import Tools
from edgeleaf_export.trust import Fit, fit_trust
from edgeleaf_export.views import Sample, View, fingerprint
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
RECORDED = "recorded, on the test split of MangoLeafBD when the built-in model was made"


@dataclass(frozen=True)
class Request:
    name: str
    model: str  # a name in the catalogue, or a path
    options: Options
    photos: PhotoSet | None = None
    labels: tuple[str, ...] | None = None
    student: str | None = None
    probe_times: dict[str, float] | None = None
    stated: Stated = Stated()  # noqa: RUF009 (it is frozen)
    field: PhotoSet | None = None  # a second labelled set, scored beside the test photos
    source_digest: str = ""  # tells this model's earlier package from another model's of the same name


@dataclass(frozen=True)
class Built:
    graph: Graph  # as the compiler left it
    fit: Fit
    report: Report
    files: dict[str, bytes]


def build(request: Request) -> Built:
    photos, options = request.photos, request.options
    notes = list(photos.notes) if photos else []
    student = backbone_named(request.student) if request.student else None
    costs = Costs(request.probe_times)
    source = open_source(request.model, photos, request.labels, request.stated, notes)
    card, reference = source.card, source.graph
    field = _field_samples(request.field, photos, card, notes) if request.field else []
    marks = photo_marks(photos)
    learnt = Learnt.of([card.provenance], marks)
    evidence = gather(source, photos and _held_out(photos, learnt, notes), options.max_drop)

    stored = builtin.builtin_pruned() if photos is None and options.prune == "auto" else None
    if stored:
        # Its rounding passed the gate on real photos. What is left to check is that the engines agree on it.
        evidence = replace(evidence, reference=stored.graph)
        compiled = check_stored(stored.graph, evidence, options)
    else:
        compiled = _compile(evidence, request, costs, notes)
    if not photos:
        notes.append(NOT_MEASURED)

    trust = stored.fit if stored else _fit(compiled.chosen.graph, evidence, request, notes)
    graph = trust.applied(compiled.chosen.graph)
    licence = card.licence
    if student and compiled.pruned:
        licence += f" Student: {student.licence} ({student.repository})."
    provenance = {
        "edgeleaf": version("edgeleaf"),
        "inside": _inside(card, student, compiled, reference),
        "source": {key: value for key, value in card.provenance.items() if key != MARKS},
        "source_digest": request.source_digest,
        MARKS: sorted({*spread(card.provenance.get(MARKS, ()), SAMPLE), *spread(marks, SAMPLE)}),
        **asdict(options),
    }
    manifest = Manifest(
        request.name,
        card.labels,
        graph.input,
        card.input,
        options.precision,
        licence,
        provenance=provenance,
        unsure=trust.thresholds,
        temperature=trust.temperature,
    )
    listed = {MARKS_FILE: "\n".join(sorted(learnt.marks)).encode()} if learnt.marks else {}
    files = package_files(graph, reference, manifest, compiled.chosen.answers, listed)
    report = make_report(compiled, graph, evidence, field, reference, manifest, files, notes)
    if options.max_mb and report.mb > options.max_mb:
        raise BudgetError(f"The model came to {report.mb:.3f} MB, over the limit. Ask for a lower --max-mb.")
    if stored:
        engines = [replace(each, test=stored.engines[each.engine]) for each in report.engines]
        classes = dict(zip(card.labels, stored.classes.values(), strict=True))
        trusted = stored.trust | report.trust
        report = replace(report, recorded=RECORDED, engines=engines, classes=classes, trust=trusted)
    files["report.json"] = json.dumps(asdict(report), indent=2).encode()
    files["report.html"] = report_page(report).encode(errors="replace")
    return Built(compiled.chosen.graph, trust, report, files)


def gather(source: Source, photos: PhotoSet | None, budget: float) -> Evidence:
    splits = splits_of(photos, source.card.labels) if photos else drawn_splits()
    return Evidence(
        source.graph, source.card.labels, splits, budget, partial(remember, cache_folder("answers"))
    )


def _held_out(photos: PhotoSet, learnt: Learnt, notes: list[str]) -> PhotoSet:
    """The set without the validation and test photos that the model learnt from."""
    val, val_notes = not_learnt(photos, photos.val, "val", learnt)
    test, test_notes = not_learnt(photos, photos.test, "test", learnt)
    if photos.val and not val:
        raise InputError(
            f"No validation photo is left to judge the model on: it learnt from all {len(photos.val):,}. "
            "Give --data a set that also has photos that are new to it, such as its whole original set."
        )
    notes += val_notes + test_notes
    return replace(photos, val=tuple(val), test=tuple(test))


def _field_samples(field: PhotoSet, photos: PhotoSet | None, card: Card, notes: list[str]) -> list[Sample]:
    samples_of((), field.classes, card.labels)  # refuses other classes before copies are sought
    new, left_out = field_photos(field, photos, card.provenance)
    notes += left_out
    return samples_of(new, field.classes, card.labels)


def _fit(graph: Graph, evidence: Evidence, request: Request, notes: list[str]) -> Fit:
    options = request.options
    if not evidence.labelled:
        if request.model == BUILT_IN:
            return builtin.unpruned_fit(evidence.reference, graph)
        notes.append(NOT_FITTED)
        return Fit()
    seen = {sample.truth for sample in evidence.splits.train}
    if unseen := [label for index, label in enumerate(evidence.labels) if index not in seen]:
        notes.append(
            f"With no photos of {some(unseen)}, a foreign photo that is taken for one may pass as a leaf."
        )
    room = math.inf
    if options.max_mb:
        (plain,) = WRITERS[first_engine(graph)](graph, options.precision == "float16")
        room = options.max_mb * 1e6 - len(plain) - WRAPPING_BYTES
    log.info("Fitting familiarity, and calibrating")
    with threadpool_limits(1, "blas"):
        return fit_trust(graph, evidence, room)


def _compile(evidence: Evidence, request: Request, costs: Costs, notes: list[str]) -> Compiled:
    options, splits = request.options, evidence.splits
    retrains = options.prune != "off" or options.sparsity or request.student
    covered = {sample.truth for sample in splits.train} & {sample.truth for sample in splits.val}
    missing = [label for index, label in enumerate(evidence.labels) if index not in covered]
    if retrains and missing:  # the smaller model would forget these classes, and the gate could not tell
        cause = f"there are no training and validation photos of {some(missing)}"
        if not options.may_stay_whole or request.student:
            raise InputError(f"The model cannot be pruned safely: {cause}. Add some, or use --prune off.")
        notes.append(f"The model was not pruned: {cause}.")
        options = replace(options, prune="off")

    if options.max_mb:
        options = replace(options, max_mb=options.max_mb - min(RESERVED_MB, RESERVED_SHARE * options.max_mb))

    student = student_graph(request.student, len(evidence.labels)) if request.student else None
    photos = fingerprint([View(sample) for sample in (*splits.train, *splits.val)])
    job = (evidence.fingerprint, photos, options, request.student, request.probe_times)
    # BLAS's idle threads would spin on the cores that Keras needs.
    with _checkpoints(repr(job)) as checkpoint, threadpool_limits(1, "blas"):
        compiled = compile_model(evidence, options, Tools(fit, costs, checkpoint), student)
    if len(compiled.candidates) > 1 and not compiled.pruned:
        notes.append("Nothing smaller was safely within the budget, so the model is not pruned.")
    return compiled


@contextmanager
def _checkpoints(job: str) -> Iterator[Remember]:
    """They outlast an interruption, and go once the search has an answer, even a missed budget."""
    folder = cache_folder("searches") / cache_key(job)
    if folder.exists():
        log.info("Resuming the search where it stopped")
    try:
        yield partial(remember, folder)
    except BudgetError:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    shutil.rmtree(folder, ignore_errors=True)


def _inside(card: Card, student: Backbone | None, compiled: Compiled, reference: Graph) -> str:
    graph, what = compiled.chosen.graph, card.architecture
    if not compiled.pruned:
        return f"{what}, not pruned"
    if student:
        what = f"A {student.architecture} student, distilled from the {what}"
    share = graph.multiply_adds / reference.multiply_adds
    return (
        f"{what}, pruned to {share:.1%} of the reference's multiply-adds, at {graph.width}x{graph.height} px"
    )
