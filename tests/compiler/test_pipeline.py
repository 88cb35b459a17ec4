"""Whole exports through the compiler's public names, with the real search on tiny networks."""

from dataclasses import dataclass

import numpy as np
import pytest

from edgeleaf_export import GraphTeacher, Options, Source, export_model
from edgeleaf_export.execution.runners import on_engine
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.errors import BudgetError, InputError
from edgeleaf_runtime.manifest import Manifest, Resize
from edgeleaf_runtime.package import sha256
from tiny import COLOURS, LABELS, Builder, dense_net, leaf_data, mobile_net, pixels, taught

DATA = leaf_data(counts=(16, 6))


@dataclass(frozen=True)
class NearestColour:
    """A teacher that is no network at all."""

    labels: tuple = LABELS
    input: Resize = Resize(20, 20)  # noqa: RUF009 (it is frozen)
    fingerprint: str = "nearest colour"
    features: None = None

    def logits(self, photos):
        tints = [
            each - each.mean(1, keepdims=True)
            for each in (photos.mean((1, 2)), np.array([*COLOURS.values()]))
        ]
        return -np.linalg.norm(tints[0][:, None] - tints[1], axis=2) / 8


def source_of(graph):
    return Source(GraphTeacher(graph, LABELS), "tiny", "tiny network", "Apache-2.0")


def test_the_verdict_is_on_the_bytes_that_ship(monkeypatch):
    opened = []
    monkeypatch.setattr(
        "edgeleaf_export.pipeline.on_engine", lambda *model: opened.extend(model[1]) or on_engine(*model)
    )
    done = export_model(
        source_of(taught(dense_net())), DATA, Options(prune="auto", max_drop=10, effort="quick")
    )
    names = [name for engine in ENGINES.values() for name in engine.files]
    assert opened == [done.files[name] for name in names]
    listed = Manifest.from_json(done.files["manifest.json"], "").files
    assert done.report.judged_files == {name: sha256(done.files[name]) for name in names}
    assert done.report.judged_files.items() <= listed.items()
    assert done.graph.multiply_adds < dense_net().multiply_adds / 2


def test_after_a_miss_the_search_ships_a_larger_model(monkeypatch):
    net = Builder(side=96)  # too slow to be small enough at the schedule's first step
    graph = taught(
        net.finish(
            net.conv(net.conv(net.conv("norm", 96, 3, 1, "relu"), 128, 3, 1, "relu"), 128, 3, 2, "relu")
        )
    )
    trainings = iter([lambda model, *_: model.set_weights([np.full(model.change.shape, -9.0)])])
    monkeypatch.setattr(
        "edgeleaf_export.distillation.recovery.fit", lambda *given: next(trainings, lambda *_: None)(*given)
    )
    options = Options(prune="auto", max_drop=30, formats=("tflite",), effort="quick")
    report = export_model(source_of(graph), DATA, options).report
    missed, shipped = report.candidates
    assert (missed.gate.verdict, report.chosen) == ("failed", shipped.name)
    assert missed.multiply_adds < shipped.multiply_adds < graph.multiply_adds


def test_the_finished_graph_is_judged_and_not_the_one_before_it(monkeypatch):
    monkeypatch.setattr("edgeleaf_export.rejection.fitting.fit_temperature", lambda *_: -1.0)
    with pytest.raises(BudgetError, match="loses an estimated"):
        export_model(source_of(taught(dense_net())), DATA, Options("float32", formats=("onnx",)))


def test_anything_that_scores_photos_teaches_a_student():
    source, options = (
        Source(NearestColour(), "colour", "colour rule", ""),
        Options(max_drop=20, effort="quick"),
    )
    with pytest.raises(InputError, match="--student"):
        export_model(source, DATA, options)
    done = export_model(source, DATA, options, student=source_of(mobile_net()))
    answers = on_engine("litert", [done.files["model.tflite"]])(pixels(30, seed=4)).argmax(1)
    assert (answers == np.arange(30) % 3).mean() >= 0.9
    assert "student, distilled from the colour rule" in done.report.inside
    assert [each.reference_ms for each in done.report.engines] == [None] * 3


def test_a_graphs_features_are_what_its_classifier_reads():
    teacher, photos = GraphTeacher(dense_net(), LABELS), pixels(3)
    head = teacher.graph.output
    expected = teacher.features(photos) @ head.weight[:, 0, 0].T + head.bias
    np.testing.assert_allclose(teacher.logits(photos), expected, atol=1e-5)
