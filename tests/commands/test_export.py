import json
import re
import signal
from dataclasses import replace

import numpy as np
import pytest

import edgeleaf
from edgeleaf.bench.results import load_probe_times
from edgeleaf.commands import export as command
from edgeleaf.models import catalogue
from edgeleaf.models.backbones.pretrained import DownloadError
from edgeleaf.reports.export_summary import caution, remarks
from edgeleaf_export import Deadline
from edgeleaf_export.distillation import recovery, student
from edgeleaf_export.ir import QuantParams
from edgeleaf_export.quantization import quantize
from edgeleaf_export.search import compression, proposals
from edgeleaf_export.search import finalists as search
from edgeleaf_export.search.checkpoints import Checkpoints
from edgeleaf_export.targets.costs import Costs
from edgeleaf_export.validation.gate import FAILED
from edgeleaf_export.validation.statistics import Drop
from edgeleaf_runtime import Classifier, InputError
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.errors import BudgetError
from tiny import LABELS, dense_net, leaf, write_photos


@pytest.fixture
def export(trained, tiny_photos, tmp_path):
    def run(model=trained, **options):
        usual = {"int8": True, "data": tiny_photos, "out": tmp_path / "package", "max_drop": 10}
        return edgeleaf.export(model, **usual | options)

    return run


def assert_classifies(path, engines=(*ENGINES, "reference"), labels=LABELS):
    for engine in engines:
        classifier = Classifier(path, engine)
        assert tuple(classifier.predict(leaf(label, 77)).label for label in LABELS) == labels


def test_a_package_holds_everything_and_every_engine_is_scored(export):
    result = export(prune="off")
    assert {path.relative_to(result.path).as_posix() for path in result.path.rglob("*.*")} == {
        *("manifest.json", "labels.txt", "report.json", "report.html", "model.tflite", "model.onnx"),
        *("openvino/model.xml", "openvino/model.bin"),
        *(
            "reference/model.onnx",
            "reference/model.tflite",
            "reference/samples.npz",
            "reference/photo_marks.txt",
        ),
    }
    assert_classifies(result.path)
    assert_classifies(result.path / "model.tflite", ["litert"])
    report = json.loads((result.path / "report.json").read_text())
    assert [(each["engine"], each["test"]["photos"]) for each in report["engines"]] == [
        (name, 24) for name in ENGINES
    ]
    assert (report["precision"], report["float_layers"]) == ("int8", [])


@pytest.mark.parametrize(("fp16", "tolerance"), [(False, 1e-5), (True, 1e-2)])
def test_float_packages_need_no_photos_and_say_that_accuracy_was_not_measured(export, fp16, tolerance):
    result = export(int8=False, fp16=fp16, data=None, formats=["onnx"])
    assert not (result.path / "model.tflite").exists()
    answers = [Classifier(result.path, engine).predict(leaf("other", 1)) for engine in (None, "reference")]
    assert answers[0].probabilities == pytest.approx(answers[1].probabilities, abs=tolerance)
    assert not result.report.measured
    assert "Accuracy was not measured" in " ".join(result.report.notes)


def test_a_ratio_removes_that_share_of_the_multiply_adds(export):
    report = export(prune=0.7).report
    assert 0.15 < report.stages[-1].multiply_adds / report.stages[0].multiply_adds <= 0.3


def ruin(model, *_):
    """Stands in for training that goes wrong."""
    model.set_weights([np.full(each.shape, -9.0) for each in model.get_weights()])


def test_an_interrupted_search_resumes_and_a_seed_repeats(export, tmp_path, monkeypatch):
    options, fit = {"formats": ["tflite"], "effort": "quick"}, recovery.fit_in_time
    whole = export(**options)
    assert whole.report.chosen.startswith("Finalist")
    assert_classifies(whole.path, ["litert"])

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(
            recovery,
            "fit_in_time",
            lambda *given: fit(*given) and patch.setattr(search, "quantize", interrupt),
        )
        export(**options, out=tmp_path / "again")
    assert not (tmp_path / "again").exists()
    monkeypatch.setattr(recovery, "fit_in_time", None)  # what was trained is not trained again
    resumed = export(**options, out=tmp_path / "again")
    assert (resumed.path / "model.tflite").read_bytes() == (whole.path / "model.tflite").read_bytes()


def test_if_nothing_smaller_passes_the_unpruned_model_ships(export, monkeypatch):
    monkeypatch.setattr(recovery, "fit_in_time", ruin)
    report = export(formats=["tflite"], effort="quick").report
    unpruned, *finalists = (each.gate.verdict for each in report.candidates)
    assert set(finalists) == {FAILED} and unpruned != FAILED
    assert report.inside == "Small mdcn, not pruned"
    assert "Nothing smaller" in " ".join(report.notes)
    with pytest.raises(BudgetError, match="prune less"):
        export(min_speedup=6, formats=["tflite"], effort="quick")


def test_where_pruning_a_slow_model_fails_a_student_is_distilled(export, monkeypatch):
    monkeypatch.setattr(recovery, "fit_in_time", ruin)
    monkeypatch.setattr(proposals, "SLOW_MS", 1e-9)
    result = export(formats=["tflite"], effort="quick", max_drop=30)
    assert (result.report.chosen, result.report.candidates[0].name) == ("Student", "Unpruned")
    assert "DINOv2-Base saw" in " ".join(result.report.notes) and "dinov2" in result.report.licence
    assert_classifies(result.path, ["litert"])


def test_offline_a_slow_model_is_still_pruned(export, monkeypatch, caplog):
    def offline(*_):
        raise DownloadError("Cannot download.")

    monkeypatch.setattr(proposals, "SLOW_MS", 1e-9)
    monkeypatch.setattr(catalogue, "download", offline)
    assert export(formats=["tflite"], effort="quick", seed=5).report.chosen.startswith("Finalist")
    assert "Cannot download" in caplog.text


def test_a_student_past_the_budget_names_the_one_that_ships_it_with_no_training(export, monkeypatch):
    options = {"student": "mobilenetv2", "formats": ["tflite"], "effort": "quick"}
    for module in recovery, student:
        monkeypatch.setattr(module, "fit_in_time", lambda *given: ruin(*given) or 1)
    with pytest.raises(BudgetError, match=r"loses an estimated .* without training again") as missed:
        export(**options)
    budget = float(re.search(r"--max-drop ([\d.]+) ships", str(missed.value))[1])
    for module in recovery, student:
        monkeypatch.setattr(module, "fit_in_time", None)
    assert "student" in export(**options, max_drop=budget).report.inside


@pytest.mark.parametrize("keep_best", [True, lambda: True, lambda: False, False])
def test_ctrl_c_gives_the_best_so_far_only_on_request(export, monkeypatch, keep_best, tmp_path):
    fit = recovery.fit_in_time
    monkeypatch.setattr(
        recovery, "fit_in_time", lambda *given: signal.raise_signal(signal.SIGINT) or fit(*given)
    )
    options = {"formats": ["tflite"], "keep_best": keep_best, "seed": 7}
    if keep_best() if callable(keep_best) else keep_best:
        result = export(**options)
        assert len(result.report.candidates) == 2 and "interrupted" in " ".join(result.report.notes)
        assert_classifies(result.path, ["litert"])
    else:
        with pytest.raises(KeyboardInterrupt):
            export(**options)
        assert not list(tmp_path.iterdir())
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_time_limit_is_met_by_the_time_that_is_measured(export, monkeypatch):
    """The stand-in clock finds small models far slower than their op costs say."""

    def measured(graph, *_):
        return 100 * Costs().milliseconds(graph) ** 0.8

    whole = export(prune="off", formats=["tflite"]).report.stages[-1]
    seen = []
    monkeypatch.setattr(compression, "int8_ms", lambda graph, *_: seen.append(measured(graph)) or seen[-1])
    assert export(max_ms=1e6, formats=["tflite"]).report.inside.endswith("not pruned")
    limit = seen[0] / 2
    report = export(max_ms=limit, formats=["tflite"]).report
    assert limit / 3 < seen[-1] <= limit and report.stages[-1].multiply_adds < whole.multiply_adds


def test_a_stage_is_kept_under_all_that_shapes_it():
    def made(graph, setting, seconds=60):
        calls = []
        Checkpoints(Deadline(seconds), "job").extend(
            (("", graph),), "T", lambda g: calls.append(1) or g, setting
        )
        return bool(calls)

    assert [made(dense_net(), 1), made(dense_net(), 1)] == [True, False]
    assert made(dense_net(), 2) and made(dense_net(1), 1) and made(dense_net(), 1, seconds=61)


def test_a_finalist_that_has_lost_its_outlier_detection_is_not_chosen(export, monkeypatch):
    shares = iter([0.3, 0.9, 0.85])  # the first finalist, the unpruned model, the second finalist
    monkeypatch.setattr(search, "outliers_caught", lambda *_: next(shares))
    report = export(formats=["tflite"], max_drop=40).report
    assert "rejects 30% of synthetic non-leaf images" in report.candidates[1].gate.cause
    assert report.chosen == "Finalist 2"


def test_a_student_under_a_size_limit_with_zeroed_weights(export):
    result = export(student="mobilenetv2", max_mb=0.035, sparsity=0.6, formats=["tflite"])
    assert result.report.inside.startswith("A Small mobilenetv2 student")
    assert (result.path / "model.tflite").stat().st_size <= 35_000
    assert result.report.zipped_mb < 0.75 * result.report.mb
    assert_classifies(result.path, ["litert"])


def test_a_layer_that_int8_breaks_is_kept_in_float_and_named(export, monkeypatch):
    choose, broken = quantize.choose_parameters, []

    def too_narrow(graph, *arguments):
        chosen = choose(graph, *arguments)
        broken[:] = [graph.output.inputs[0]]
        return chosen | {broken[0]: QuantParams(chosen[broken[0]].scale / 100, -128)}

    monkeypatch.setattr(quantize, "choose_parameters", too_narrow)
    result = export(prune="off")
    assert result.report.float_layers == broken
    assert_classifies(result.path)


def test_a_model_past_the_budget_leaves_the_earlier_package(export, tmp_path, monkeypatch):
    earlier = export(int8=False, data=None, formats=["onnx"]).path

    def coin_toss(graph, *arguments):
        graph = quantize.quantize(graph, *arguments)
        return graph.replacing({graph.output.name: replace(graph.output, weight=-graph.output.weight)})

    monkeypatch.setattr(proposals, "quantize", coin_toss)
    with pytest.raises(BudgetError, match="no package was written"):
        export(prune="off", formats=["tflite"])
    assert Classifier(earlier).package.manifest.precision == "float32"
    assert [path.name for path in tmp_path.iterdir()] == ["package"]


def test_other_classes_get_a_new_head_and_a_near_miss_stops(export, tmp_path):
    result = export("mdcn", prune="off", formats=["tflite"])
    assert any("a head was trained" in note for note in result.report.notes)
    assert_classifies(result.path, ["litert"])
    mistyped = write_photos(
        tmp_path / "mango", ("Anthracnose", "Die Back", "Helthy", "Gall Midge"), (3, 2, 2)
    )
    with pytest.raises(InputError, match="Helthy"):
        export("mdcn", data=mistyped, out=tmp_path / "other")


def test_classes_with_no_photos_are_not_pruned_away(export, tmp_path):
    some = write_photos(tmp_path / "some", LABELS[:2])
    result = export(data=some, formats=["tflite"])
    assert result.report.inside.endswith("not pruned")
    assert_classifies(result.path, ["litert"])
    with pytest.raises(InputError, match="photos of rust"):
        export(data=some, prune=0.5)


def test_labels_rename_the_classes_and_stay_text_on_the_page(export, tmp_path):
    names = ("<script>alert(1)<b>", "健康", "$rust$")
    (tmp_path / "labels.txt").write_text("\n".join(names), "utf-8")
    photos = write_photos(tmp_path / "renamed")
    for folder in list(photos.glob("*/*")):
        folder.rename(folder.with_name(names[LABELS.index(folder.name)]))
    result = export(data=photos, labels=tmp_path / "labels.txt", prune="off", formats=["tflite"])
    assert_classifies(result.path, ["litert"], names)
    page = (result.path / "report.html").read_text("utf-8")
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    (tmp_path / "labels.txt").write_text("healthy\nblight\nrust")
    with pytest.raises(InputError, match="moves healthy"):
        export(labels=tmp_path / "labels.txt")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "missing.keras"}, "No model at"),
        ({"data": "missing"}, "missing"),
        ({"data": None}, "--int8 needs photos"),
        ({"model": "mdcn", "data": None, "prune": 0.5}, "needs photos"),
        ({"field": "elsewhere"}, "elsewhere"),
        ({"scale": "0-1"}, "its own preprocessing"),
        ({"fp16": True}, "Choose one"),
        ({"prune": 80.0}, "between 0 and 1"),
        ({"prune": "lots"}, "auto, off"),
        ({"prune": 0.9999}, "goes that far"),
        ({"max_drop": float("nan")}, "--max-drop"),
        ({"formats": ["coreml"]}, "--format"),
        ({"effort": "huge"}, "--effort"),
        ({"prune": "off", "max_mb": 1}, "leave out --prune"),
        ({"student": "resnet9000"}, "no model named"),
    ],
)
def test_mistakes_are_named_and_write_nothing(export, options, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        export(**options)
    assert not list(tmp_path.iterdir())


def test_a_limit_that_the_whole_model_meets_prunes_nothing(export):
    assert export(max_mb=5, formats=["tflite"]).report.inside.endswith("not pruned")


def test_a_speed_up_is_predicted_from_the_op_costs(export):
    result = export(min_speedup=6, formats=["tflite"])
    assert result.report.chosen == "Pruned"
    assert result.report.stages[-1].multiply_adds < result.report.stages[0].multiply_adds / 2
    assert_classifies(result.path, ["litert"])


def test_a_drop_that_only_the_test_photos_show_is_reported(export):
    report = export(prune="off", formats=["tflite"]).report
    assert not caution(report)
    (engine,) = report.engines
    worse = replace(engine, test=replace(engine.test, drop=Drop(12.5, 2.0, 23.0)))
    assert "lose 12.5 points, past the budget, which chance" in " ".join(
        remarks(replace(report, engines=[worse]))
    )


def test_a_bench_result_steers_the_search(export, tiny_package, tmp_path, monkeypatch):
    edgeleaf.bench(tiny_package, engine="litert", runs=10, seconds=0, out=tmp_path / "device.json")
    given = []
    monkeypatch.setattr(command, "Costs", lambda times: given.append(times) or Costs())
    result = export(target=tmp_path / "device.json", formats=["tflite"])
    assert given == [load_probe_times(tmp_path / "device.json")]
    assert_classifies(result.path, ["litert"])
