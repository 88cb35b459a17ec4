"""Score a compiled model on the test photos, once, and gather its report."""

import logging
import zlib
from dataclasses import replace

import numpy as np

from edgeleaf_export.compiler import Compiled
from edgeleaf_export.evidence import Evidence
from edgeleaf_export.graph import Graph
from edgeleaf_export.profiling import median_ms, profiles, score
from edgeleaf_export.report import EngineResult, Report, Score
from edgeleaf_export.running import on_engine
from edgeleaf_export.views import View, over
from edgeleaf_export.writers.metadata import standalone_tflite
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.manifest import REFERENCE, TFLITE, Manifest

log = logging.getLogger(__name__)


def make_report(
    compiled: Compiled,
    evidence: Evidence,
    reference: Graph,
    manifest: Manifest,
    files: dict[str, bytes],
    notes: list[str],
) -> Report:
    chosen, half = compiled.chosen, manifest.precision == "float16"
    views = [View(sample) for sample in evidence.splits.test]
    log.info("Scoring the test photos, and timing" if views else "Timing")
    truth = np.array([view.sample.truth for view in views])
    expected = evidence.answers(views).argmax(1) if views else truth
    engines, classes = [], dict[str, Score]()
    for engine, logits in chosen.answers.items():
        own, full = ([files[name] for name in ENGINES[engine].needs(each)] for each in (False, True))
        test = None
        if views:
            answers = over(views, chosen.graph.input, on_engine(engine, own)).argmax(1)
            test = score(truth, expected, answers)
            classes = classes or {
                label: score(truth[mine], expected[mine], answers[mine])
                for index, label in enumerate(manifest.labels)
                if (mine := truth == index).any()
            }
        times = median_ms(engine, [(reference, full), (chosen.graph, own)])
        engines.append(EngineResult(engine, evidence.judge(logits, chosen.number), test, *times))

    stages = [("Reference", reference), *chosen.stages]
    measured = profiles([*stages, *((each.name, each.graph) for each in compiled.candidates)], evidence, half)
    tflite = files.get(TFLITE) or standalone_tflite(chosen.graph, manifest)
    inner = chosen.graph.layers[1:-1] if manifest.precision == "int8" else ()
    return Report(
        name=manifest.name,
        inside=manifest.provenance["inside"],
        precision=manifest.precision,
        verdict=chosen.judgement(evidence).verdict,
        max_drop=evidence.budget,
        measured=evidence.labelled,
        recorded=None,
        mb=len(tflite) / 1e6,
        zipped_mb=len(zlib.compress(tflite, 6)) / 1e6,
        reference_mb=len(files[REFERENCE + TFLITE]) / 1e6,
        engines=engines,
        classes=classes,
        float_layers=[layer.name for layer in inner if not layer.int8],
        stages=[replace(measured[graph], name=name) for name, graph in stages],
        candidates=[
            replace(measured[each.graph], name=each.name, gate=each.judgement(evidence))
            for each in compiled.candidates
        ],
        chosen=chosen.name,
        licence=manifest.licence,
        notes=notes,
    )
