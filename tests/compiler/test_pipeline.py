"""Whole exports through the compiler's public names, with the real search on tiny networks."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

from edgeleaf_export import GraphTeacher, Options, Source, export_model
from edgeleaf_export.execution.runners import on_engine
from edgeleaf_export.search import schedule
from edgeleaf_export.search.candidates import Candidate
from edgeleaf_export.search.options import EFFORTS
from edgeleaf_export.search.schedule import SCHEDULE
from edgeleaf_export.validation.gate import Estimate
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
    graph = taught(dense_net())
    trainings = iter([lambda model, *_: model.set_weights([np.full(model.change.shape, -9.0)])])
    monkeypatch.setattr(
        "edgeleaf_export.distillation.recovery.fit_in_time",
        lambda *given: next(trainings, lambda *_: None)(*given),
    )
    options = Options(prune="auto", max_drop=30, formats=("tflite",), effort="quick")
    report = export_model(source_of(graph), DATA, options).report
    _, missed, shipped = report.candidates
    assert (missed.gate.verdict, report.chosen) == ("failed", shipped.name)
    assert missed.multiply_adds < shipped.multiply_adds < graph.multiply_adds


@pytest.mark.parametrize("seed", range(30))
def test_the_bisection_backs_off_to_any_step_that_passes_and_trains_none_twice(seed):
    random, graph, tried = np.random.default_rng(seed), dense_net(), []
    passes_to, looks_to = random.choice([1, *SCHEDULE], 2)
    judged = {}

    def add(name, stages, share):
        tried.append(times := stages[-1][0])
        drop = Estimate(0 if times <= passes_to else random.uniform(1, 4), 1)
        judged[each := Candidate(name, (*stages, stages[-1]))] = SimpleNamespace(
            safe=times <= passes_to, drop=drop
        )
        return each

    def stage(times):
        return ((times, SimpleNamespace(parameters=1 / times, times=times, output=graph.output, input=None)),)

    def quickly(made, _):
        return Estimate(0 if made.times <= looks_to else random.uniform(5, 15), 1)

    finalists = SimpleNamespace(
        add=add,
        judged=judged,
        options=Options(),
        effort=EFFORTS["normal"],
        describe=str,
        has_time=lambda *_, **__: True,
        blindness=lambda _: "",
        validator=SimpleNamespace(quick_evaluate=quickly),
    )
    compression = SimpleNamespace(start=((1, graph),), shortened=stage, cheaper=lambda _, times: stage(times))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(schedule, "roughly_pooled", lambda made, _: made)
        patch.setattr(schedule, "_small_enough", lambda _: False)
        schedule.Bisection(finalists, compression).run()
    assert len(set(tried)) == len(tried)
    assert min(tried) <= max(passes_to, SCHEDULE[0])


@pytest.mark.parametrize("ratio", [0.1, 0.3, 0.8])
def test_a_ratio_removes_little_more_than_it_says_from_a_network_that_flattens(ratio):
    net = Builder()
    x = net.conv(net.conv(net.conv("norm", 32, 3, 2, "relu"), 64, 3, 2, "relu"), 128, 3, 2, "relu")
    weight = net.random.normal(0, 0.02, (128, 4, 4, 128)).astype(np.float32)
    x = net.add("conv", x, weight=weight, bias=np.zeros(128, np.float32), kernel=(4, 4), activation="relu")
    graph = taught(net.finish(x))
    done = export_model(source_of(graph), DATA, Options("float32", ratio, 100, ("onnx",)))
    assert 0.85 * (1 - ratio) <= done.graph.multiply_adds / graph.multiply_adds <= 1 - ratio


def test_the_finished_graph_is_judged_and_not_the_one_before_it(monkeypatch):
    monkeypatch.setattr("edgeleaf_export.rejection.fitting.fit_temperature", lambda *_: -1.0)
    with pytest.raises(BudgetError, match="loses an estimated"):
        export_model(source_of(taught(dense_net())), DATA, Options("float32", formats=("onnx",)))


def test_anything_that_scores_photos_teaches_a_student():
    source, options = (
        Source(NearestColour(), "colour", "colour rule", ""),
        Options(max_drop=20, effort="quick"),
    )
    with pytest.raises(InputError, match="give a student"):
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
