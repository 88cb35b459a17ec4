"""Score a package on the test photos, once, and gather its report. Nothing here steers a choice."""

import logging
import zlib
from dataclasses import replace

import numpy as np

from edgeleaf_export.data.views import View
from edgeleaf_export.execution.runners import median_ms
from edgeleaf_export.execution.teacher import cached_logits, graph_of
from edgeleaf_export.packaging.package import Files, Written
from edgeleaf_export.packaging.profiling import profiles
from edgeleaf_export.packaging.report import EngineResult, Report, Score, Trust
from edgeleaf_export.packaging.scoring import predictions, score, trust_in
from edgeleaf_export.search.candidates import Candidate, Judged
from edgeleaf_export.validation.gate import Judgement, worst
from edgeleaf_export.validation.validator import Validator
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.manifest import ONNX, REFERENCE, TFLITE
from edgeleaf_runtime.package import sha256

log = logging.getLogger(__name__)


def make_report(
    model: Written,
    files: Files,
    gates: list[Judgement],
    chosen: Candidate,
    candidates: Judged,
    validator: Validator,
    notes: list[str],
) -> Report:
    """`gates` are the verdicts on the model's files, engine by engine."""
    manifest, data, reference = model.manifest, validator.data, validator.reference
    labels, given = np.array(manifest.labels, object), {"test": data.test, "field": data.field}
    sets = {name: [View(sample) for sample in samples] for name, samples in given.items() if samples}
    log.info("%s", f"Scoring the {' and '.join(sets)} photos, and timing" if sets else "Timing")
    truth = {name: labels[[view.sample.truth for view in views]] for name, views in sets.items()}
    expected = {name: labels[cached_logits(reference, views).argmax(1)] for name, views in sets.items()}
    engines, classes, trust = [], dict[str, Score](), dict[str, Trust]()
    for (engine, own), gate in zip(model.models.items(), gates, strict=True):
        scores = {}
        for name, views in sets.items():
            found = predictions(engine, own, manifest, views)
            columns = np.array([truth[name], expected[name], [each.label for each in found]], object)
            scores[name] = score(*columns)
            trust.setdefault(name, trust_in(found, truth[name].tolist()))
            if name == "test" and not classes:
                classes = {
                    each: score(*columns[:, truth[name] == each]) for each in labels if each in truth[name]
                }
        full = [(reference.input, [files[name]]) for name in ENGINES[engine].reference_files if name in files]
        ms, reference_ms, *_ = *median_ms(engine, [(manifest.input, own), *full]), None
        engines.append(EngineResult(engine, gate, scores.get("test"), reference_ms, ms, scores.get("field")))

    graph = graph_of(reference)
    stages = [*([("Reference", graph)] if graph else []), *chosen.stages]
    graphs = [*(each for _, each in stages), *(each.graph for each in candidates)]
    measured = profiles(graphs, data, manifest.precision == "float16", graph)
    inner = chosen.graph.layers[1:-1] if manifest.precision == "int8" else ()
    return Report(
        name=manifest.name,
        inside=manifest.provenance["inside"],
        precision=manifest.precision,
        verdict=worst(gates).verdict,
        judged_files={name: sha256(content) for name, content in model.model_files.items()},
        max_drop=validator.budget,
        measured=data.labelled,
        recorded=None,
        mb=len(model.measured_file) / 1e6,
        zipped_mb=len(zlib.compress(model.measured_file, 6)) / 1e6,
        reference_mb=len(files.get(REFERENCE + TFLITE) or files.get(REFERENCE + ONNX, b"")) / 1e6,
        engines=engines,
        classes=classes,
        trust=trust,
        float_layers=[layer.name for layer in inner if not layer.int8 and layer.op != "features"],
        stages=[replace(measured[stage], name=name) for name, stage in stages],
        candidates=[
            replace(measured[each.graph], name=each.name, gate=gate) for each, gate in candidates.items()
        ],
        chosen=chosen.name,
        licence=manifest.licence,
        notes=notes,
    )
