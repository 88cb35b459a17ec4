from dataclasses import replace

import numpy as np
import pytest

import tiny
from edgeleaf_export.data.synthetic_leaves import draw_leaves
from edgeleaf_export.data.synthetic_outliers import blank_frames
from edgeleaf_export.execution.runners import logits
from edgeleaf_export.packaging.scoring import all_outputs, trust_in
from edgeleaf_export.quantization.equalization import equalize
from edgeleaf_export.quantization.quantize import quantize
from edgeleaf_export.rejection.calibration import calibration_error, fit_temperature, with_temperature
from edgeleaf_export.rejection.familiarity import carried
from edgeleaf_export.rejection.fitting import fit_rejection, outliers_caught
from edgeleaf_export.targets.litert import write_tflite
from edgeleaf_export.targets.writers import WRITERS
from edgeleaf_export.validation.statistics import softmax
from edgeleaf_runtime import Classifier
from edgeleaf_runtime.answers import DARK, answer
from edgeleaf_runtime.engines import ENGINES, litert_interpreter
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.measuring.cpu import _litert_placement
from edgeleaf_runtime.photo import prepare

SIZE = Resize(tiny.SIDE, tiny.SIDE)
LEAVES = np.stack([prepare(tiny.leaf(tiny.LABELS[index % 3], 5000 + index), SIZE) for index in range(60)])
FOREIGN = np.stack([prepare(each, SIZE) for each in draw_leaves(20, seed=4)])


def never_shrinks():
    net = tiny.Builder()
    return net.finish(net.conv("norm", 24, 3, activation="relu"))


def familiarity(graph, photos, engine="litert", half=False):
    return all_outputs(engine, WRITERS[engine](graph, half))(photos)[:, -1]


def test_an_int8_package_knows_its_leaves_on_every_engine(tiny_package):
    frames = list(blank_frames((48, 48, 3)).values())
    found = []
    for engine in ENGINES:
        classifier = Classifier(tiny_package, engine)
        own, others = (list(classifier.predict_many(each)) for each in (list(LEAVES), [*FOREIGN, *frames]))
        assert np.mean([each.unsure for each in own]) <= 0.05
        assert np.mean([each.unsure for each in others[: len(FOREIGN)]]) >= 0.7  # its weights are random
        assert all(each.unsure for each in others[len(FOREIGN) :])
        found.append([each.familiarity for each in own + others])
    assert np.ptp(found, axis=0).max() < 0.1
    assert all(Classifier(tiny_package, "reference").predict(frame).unsure for frame in frames)
    interpreter = litert_interpreter((tiny_package / "model.tflite").read_bytes(), 1)
    assert _litert_placement(interpreter) == "CPU: XNNPACK in 1 partition"


@pytest.mark.parametrize("build", [tiny.mobile_net, never_shrinks])
def test_float_models_of_other_shapes_know_theirs(build):
    graph = tiny.taught(build())
    fitted, both = (
        fit_rejection(graph, tiny.leaf_data()).applied(graph),
        np.concatenate([LEAVES, FOREIGN]),
    )
    values = familiarity(fitted, both)
    assert (values[:60] < 0.5).mean() <= 0.05
    assert (values[60:] < 0.5).mean() >= 0.7
    for engine in ENGINES:
        np.testing.assert_allclose(familiarity(fitted, both, engine, half=True), values, atol=0.1)


def test_a_float_branch_is_carried_to_the_equalized_int8_graph():
    origin, photos = tiny.taught(tiny.dense_net()), tiny.pixels(48)
    fit, graph = fit_rejection(origin, tiny.leaf_data()), quantize(equalize(origin, photos), photos)
    moved = replace(fit, branch=carried(fit.branch, origin, graph, np.concatenate([photos, FOREIGN[:8]])))
    expected = familiarity(fit.applied(origin), LEAVES)
    assert np.median(np.abs(familiarity(moved.applied(graph), LEAVES) - expected)) < 0.1
    assert np.median(familiarity(fit.applied(graph), LEAVES)) < 0.5  # as it stands, it would not do


def test_classes_without_photos_are_not_called_foreign():
    graph = tiny.taught(tiny.dense_net())
    fit = fit_rejection(graph, tiny.leaf_data(["healthy"]))
    for engine in ENGINES:
        assert (familiarity(fit.applied(graph), LEAVES, engine) < 0.5).mean() <= 0.05
    taken_for_healthy = FOREIGN[softmax(logits(graph, FOREIGN))[:, 1] > 0.9]
    assert len(taken_for_healthy) and familiarity(fit.applied(graph), taken_for_healthy).max() < 0.5


def test_the_branch_shrinks_to_the_room_that_there_is():
    graph = tiny.dense_net()
    data = tiny.leaf_data(counts=(2, 2))
    whole, small = (
        len(write_tflite(fit_rejection(graph, data, room).applied(graph))) for room in (1e9, 3000)
    )
    assert small - len(write_tflite(graph)) < 3000 + 2500 < whole - len(write_tflite(graph))


def test_junk_tells_a_blunt_model():
    graph = tiny.dense_net()
    first = graph.layers[2]
    blind = graph.replacing({first.name: replace(first, weight=0 * first.weight)})
    data = tiny.leaf_data()
    assert outliers_caught(graph, data) > 0.6
    assert outliers_caught(blind, data) == 0


@pytest.mark.parametrize("true", [0.5, 1.0, 3.0])
def test_the_temperature_is_found_and_calibrates(true):
    random = np.random.default_rng(0)
    honest = random.normal(0, 2, (4000, 4))
    truth = (honest + random.gumbel(size=honest.shape)).argmax(1)
    temperature = fit_temperature(honest * true, truth)
    assert temperature == pytest.approx(true, rel=0.06)
    before, after = (
        calibration_error(softmax(honest * true / each).max(1), honest.argmax(1) == truth)
        for each in (1, temperature)
    )
    assert after < 0.03 and (true == 1 or before > 0.1)


@pytest.mark.parametrize("count", [5, 50, 500])
def test_a_faultless_validation_set_earns_no_more_confidence_than_its_size(count):
    truth = np.arange(count) % 3
    scores = 4 * np.eye(3)[truth]
    assert 0.8 < softmax(scores / fit_temperature(scores, truth)).max() < 1 - 0.2 / count


def test_the_temperature_goes_into_the_last_layer():
    graph = tiny.dense_net()
    expected = logits(graph, LEAVES[:2]) / 2
    np.testing.assert_allclose(logits(with_temperature(graph, 2), LEAVES[:2]), expected, atol=1e-5)


def test_the_figures_of_trust():
    cases = [
        ("rust", [0, 1.0], None),
        ("rust", [1.0, 0], None),
        ("rust", [1.0, 0], DARK),
        ("healthy", [1.0, 0], None),
    ]
    answers = [answer(("healthy", "rust"), values, None, fault, None) for _, values, fault in cases]
    trust = trust_in(answers, [label for label, *_ in cases])
    assert (trust.accuracy, trust.unsure, trust.reasons, trust.calibration_error) == (50, 25, {DARK: 1}, 0.5)
    assert (trust.sure_accuracy, trust.called_healthy) == pytest.approx((200 / 3, 100 / 3))
    assert trust_in([answer(("a", "b"), [1.0, 0], None, DARK, None)], ["b"]).called_healthy is None
