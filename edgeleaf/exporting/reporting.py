"""Score a compiled model on the test photos, once, and gather its report."""

import logging
import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgeleaf_export.candidates import first_engine
from edgeleaf_export.compiler import Compiled
from edgeleaf_export.evidence import Evidence
from edgeleaf_export.graph import Graph
from edgeleaf_export.packaging import model_files
from edgeleaf_export.profiling import median_ms, profiles, score
from edgeleaf_export.report import EngineResult, Report, Score, Trust
from edgeleaf_export.trust.scoring import predictions, trust_in
from edgeleaf_export.views import Sample, View
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.manifest import Manifest

log = logging.getLogger(__name__)


def make_report(
    compiled: Compiled,
    graph: Graph,
    evidence: Evidence,
    field: Sequence[Sample],
    reference: Graph,
    manifest: Manifest,
    files: dict[str, bytes],
    notes: list[str],
) -> Report:
    """`graph` is the chosen model as it ships: calibrated, and with its familiarity."""
    chosen, half, labels = compiled.chosen, manifest.precision == "float16", np.array(manifest.labels, object)
    given = {"test": evidence.splits.test, "field": field}
    sets = {name: [View(sample) for sample in samples] for name, samples in given.items() if samples}
    log.info("%s", f"Scoring the {' and '.join(sets)} photos, and timing" if sets else "Timing")
    # A stored model is gated against its own weights, but photos are scored beside the true reference.
    teacher = evidence if evidence.reference is reference else replace(evidence, reference=reference)
    truth = {name: labels[[view.sample.truth for view in views]] for name, views in sets.items()}
    expected = {name: labels[teacher.answers(views).argmax(1)] for name, views in sets.items()}
    engines, classes, trust = [], dict[str, Score](), dict[str, Trust]()
    for engine, logits in chosen.answers.items():
        own, full = ([files[name] for name in ENGINES[engine].needs(each)] for each in (False, True))
        scores = {}
        for name, views in sets.items():
            found = predictions(engine, own, manifest, views)
            columns = np.array([truth[name], expected[name], [each.label for each in found]], object)
            scores[name] = score(*columns)
            if name not in trust:
                trust[name] = trust_in(found, truth[name].tolist())
            if name == "test" and not classes:
                classes = {
                    label: score(*columns[:, mine])
                    for label in labels
                    if (mine := truth[name] == label).any()
                }
        reference_ms, ms = median_ms(engine, [(reference, full), (graph, own)])
        gate = evidence.judge(logits, chosen.number)
        engines.append(EngineResult(engine, gate, scores.get("test"), reference_ms, ms, scores.get("field")))

    stages = [("Reference", reference), *chosen.stages]
    measured = profiles([*stages, *((each.name, each.graph) for each in compiled.candidates)], evidence, half)
    first = ENGINES[name := first_engine(reference)]
    model = files.get(first.files[0]) or model_files(name, graph, manifest)[0]
    inner = chosen.graph.layers[1:-1] if manifest.precision == "int8" else ()
    return Report(
        name=manifest.name,
        inside=manifest.provenance["inside"],
        precision=manifest.precision,
        verdict=chosen.judgement(evidence).verdict,
        max_drop=evidence.budget,
        measured=evidence.labelled,
        recorded=None,
        mb=len(model) / 1e6,
        zipped_mb=len(zlib.compress(model, 6)) / 1e6,
        reference_mb=len(files[first.reference_files[0]]) / 1e6,
        engines=engines,
        classes=classes,
        trust=trust,
        float_layers=[layer.name for layer in inner if not layer.int8 and layer.op != "features"],
        stages=[replace(measured[stage], name=name) for name, stage in stages],
        candidates=[
            replace(measured[each.graph], name=each.name, gate=each.judgement(evidence))
            for each in compiled.candidates
        ],
        chosen=chosen.name,
        licence=manifest.licence,
        notes=notes,
    )
