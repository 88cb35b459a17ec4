import json
import os
import shutil
import subprocess
import sys

import onnx
import pytest

import edgeleaf
from edgeleaf.bench import formats
from edgeleaf.bench.channel import measure_here
from edgeleaf.bench.devices import DEVICES
from edgeleaf.bench.results import load_probe_times, load_result
from edgeleaf_export.targets.probes import probe_models
from edgeleaf_runtime import Classifier, EdgeleafError, InputError
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.measuring.job import Protocol
from edgeleaf_runtime.measuring.timing import time_in_turn
from tiny import LABELS, leaf, reissued, write_photos

BRIEF = {"runs": 10, "seconds": 0, "engine": "litert"}


def command(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "edgeleaf", "bench", *arguments], capture_output=True, text=True
    )


@pytest.fixture(autouse=True)
def _no_real_device(monkeypatch, tmp_path):
    """A developer's own Pi or phone is not for the tests to use."""
    monkeypatch.delenv("EDGELEAF_RPI", raising=False)
    for name in ("PATH", "ANDROID_HOME", "ANDROID_SDK_ROOT", "HOME"):
        monkeypatch.setenv(name, str(tmp_path))


def test_models_take_turns_and_keep_every_sample():
    order = []
    protocol = Protocol(warmup_runs=1, turn_runs=2, runs=3, seconds=0)
    samples = time_in_turn([lambda: order.append("a"), lambda: order.append("b")], protocol)
    assert "".join(order) == "ab" + "aaabbb" * 2
    assert list(map(len, samples)) == [4, 4]


def test_a_turn_is_timed_only_once_the_model_has_settled(monkeypatch):
    clock, costs = [0], iter([9, 7, 5, 2, 2])  # seconds, falling as the caches fill

    def call():
        clock[0] += next(costs)

    monkeypatch.setattr("edgeleaf_runtime.measuring.timing.perf_counter", lambda: clock[0])
    protocol = Protocol(warmup_runs=0, turn_runs=2, runs=2, seconds=0, settle_seconds=20)
    assert time_in_turn([call], protocol) == [[2000, 2000]]


def test_a_field_may_have_only_one_class(tiny_package, tiny_photos, tmp_path):
    shutil.copytree(tiny_photos / "test/rust", tmp_path / "field/rust")
    (device,) = edgeleaf.bench(tiny_package, field=tmp_path / "field", **BRIEF).devices
    assert [row.field_accuracy for row in device.rows] == [100, 100]


def test_field_photos_are_scored_beside_the_first_set(tiny_package, tiny_photos, tmp_path):
    field = tmp_path / "field"
    for number, label in enumerate(LABELS * 4):
        (field / label).mkdir(parents=True, exist_ok=True)
        shown = "healthy" if label == "rust" else label  # so 4 of the 12 have the wrong label
        leaf(shown, 7000 + number).save(field / label / f"{number}.png")
    result = edgeleaf.bench(tiny_package, data=tiny_photos, field=field, out=tmp_path / "out.md", **BRIEF)
    (device,) = result.devices
    assert (len(device.photos), device.field_photos) == (24 + 12, 12)
    assert [(row.accuracy, round(row.field_accuracy)) for row in device.rows] == [(100, 67)] * 2
    assert (device.rows[1].drop, device.rows[1].field_drop) == (0, 0)
    assert all(words in (tmp_path / "out.md").read_text() for words in ("66.7", "12 field photos"))


def test_the_cpu_on_every_engine_into_every_format(tiny_package, tmp_path):
    photos = write_photos(tmp_path / "photos")
    outs = [f"--out={tmp_path}/new/result{suffix}" for suffix in formats.FORMATS]
    done = command(
        tiny_package, "--data", photos, "--runs=20", "--seconds=0", "--sustained=0.001", "--details", *outs
    )
    assert done.returncode == 0, done.stderr
    assert all(line.startswith(("Measuring", "  ")) for line in done.stderr.splitlines()), done.stderr
    assert all(words in done.stdout for words in ("Speed-up", "Drop (95% CI)", "too few photos", "XNNPACK"))
    assert len(list((tmp_path / "new").iterdir())) == len(formats.FORMATS)

    (result,) = load_result(tmp_path / "new/result.json").devices
    assert [(row.engine, row.role) for row in result.rows] == [
        (e, r) for e in ENGINES for r in ("reference", "package")
    ]
    for row, run in zip(result.rows, result.raw.runs, strict=True):
        assert len(run.latency_ms) == 20 and 0 < row.p50_ms <= row.p90_ms <= row.p99_ms
        assert min(row.size_mb, row.load_ms, row.first_answer_ms, row.peak_memory_mb, row.decode_ms) > 0
        assert run.throughput[0].threads == 1
    classifier = Classifier(tiny_package)
    assert result.raw.runs[1].probabilities == [
        list(classifier.predict(photos / each).probabilities.values()) for each in result.photos
    ]
    assert all(row.accuracy == 100 for row in result.rows) and len(result.photos) == 24
    assert load_probe_times(tmp_path / "new/result.json").keys() == probe_models().keys()
    assert [bool(run.sustained) for run in result.raw.runs] == [False, True, False, False, False, False]


@pytest.mark.parametrize("name", DEVICES)
def test_every_device_measures_or_says_why_not(tiny_package, name):
    try:
        (result,) = edgeleaf.bench(tiny_package, device=name, runs=10, seconds=0).devices
    except EdgeleafError as error:
        assert name != "cpu" and len(str(error).split(". ")) > 1  # a cause, then a next step
        assert name != "gpu" or str(error).startswith("No GPU")
    else:
        package = next(row for row in result.rows if row.role == "package" and not row.error)
        assert package.p50_ms > 0 and package.sample_difference < 0.1 and package.accuracy is None
        assert package.placement.startswith("GPU" if name == "gpu" else "CPU")


def test_a_failing_device_costs_only_its_row_and_results_merge(tiny_package, tmp_path):
    first = tmp_path / "first.json"
    done = command(
        tiny_package, "--device=rpi", "--device=cpu", "--engine=litert", "--seconds=0", "--out", first
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "rpi: No Pi is named" in done.stdout and "int8 package" in done.stdout
    merged = json.loads(command("--merge", first, "--merge", first, "--json").stdout)
    assert [each["device"] for each in merged["devices"]] == ["rpi", "cpu"] * 2
    assert "cpu #2" in command("--merge", first, "--merge", first).stdout


def test_a_lone_tflite_is_timed_without_a_reference(tiny_package):
    (result,) = edgeleaf.bench(tiny_package / "model.tflite", runs=10, seconds=0).devices
    (row,) = result.rows
    assert row.p50_ms > 0 and row.speed_up is None
    assert any("no reference/" in note for note in result.notes)


def test_a_reference_that_is_only_onnx_is_compared_where_it_can_run(onnx_reference, tiny_photos):
    (result,) = edgeleaf.bench(onnx_reference, data=tiny_photos, runs=1, seconds=0).devices
    compared = {row.engine: (bool(row.speed_up), row.drop) for row in result.rows if row.role == "package"}
    assert compared == {"litert": (False, None), "openvino": (True, 0), "onnxruntime": (True, 0)}
    (note,) = [note for note in result.notes if "no drop or speed-up" in note]
    assert note.startswith("litert: the reference is only reference/model.onnx")


def test_a_reference_that_loads_and_then_fails_costs_only_its_row(onnx_reference):
    path = onnx_reference / "reference/model.onnx"
    model = onnx.load(path)
    model.graph.input[0].type.tensor_type.shape.dim[1].dim_value += 1
    del model.graph.value_info[:]
    onnx.save(model, path)
    (result,) = edgeleaf.bench(reissued(onnx_reference), engine="onnxruntime", runs=1, seconds=0).devices
    reference, package = result.rows
    assert reference.error.startswith("It did not run") and package.p50_ms and not package.speed_up
    assert any("the reference did not run" in note for note in result.notes)


def test_the_default_is_the_newest_package(tiny_package, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="No package in packages/"):
        edgeleaf.bench()
    for age, name in enumerate(("z-old", "new", ".draft")):
        os.utime(shutil.copytree(tiny_package, tmp_path / "packages" / name) / "manifest.json", (age, age))
    assert edgeleaf.bench(**BRIEF, out="result.json").devices[0].package == "new"


def test_an_engines_crash_is_one_message(tmp_path):
    (tmp_path / "dies.py").write_text("import os, sys; print('out of luck', file=sys.stderr); os._exit(7)")
    with pytest.raises(EdgeleafError, match="status 7: out of luck"):
        measure_here("dies", tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device": "tpu"}, "Unknown device 'tpu'"),
        ({"engine": "tvm"}, "Unknown engine 'tvm'"),
        ({"host": "pi"}, "--host is for --device rpi"),
        ({"max_photos": 0}, "at least 1"),
        ({"sustained": float("nan")}, "positive number"),
        ({"out": "result.xlsx"}, "ends in .json"),
        ({"out": f"{__file__}/result.json"}, "Cannot write"),
        ({"merge": "absent.json"}, "Cannot read absent.json"),
        ({"data": "absent"}, "No photos at absent"),
    ],
)
def test_bad_input_is_refused_before_any_run(tiny_package, options, message):
    with pytest.raises(InputError, match=message):
        edgeleaf.bench(tiny_package, **options)


def test_photos_of_other_classes_are_refused(tiny_package, tmp_path):
    photos = write_photos(tmp_path / "photos", ("cat", "dog"))
    with pytest.raises(InputError, match="are not the package's"):
        edgeleaf.bench(tiny_package, data=photos)
