import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import edgeleaf
from android import vectors
from edgeleaf.apps.android import tools
from edgeleaf.bench.android import adb as android_adb
from edgeleaf.bench.android import device as android
from edgeleaf.bench.staging import Request, Samples, stage
from edgeleaf_runtime import Classifier
from edgeleaf_runtime.errors import EdgeleafError
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.measuring.job import Protocol
from edgeleaf_runtime.package import Package
from tiny import reissued


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    """Puts the stand-in adb first on PATH. The test then fails if anything is left on its phone."""
    adb = tmp_path / "bin/adb"
    adb.parent.mkdir()
    program = shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("stand_in_adb.py"))])
    adb.write_text(f'#!/bin/sh\nexec {program} "$@"\n')
    adb.chmod(0o755)
    monkeypatch.setenv("PATH", f"{adb.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PHONE", str(tmp_path))
    monkeypatch.delenv("ANDROID_SERIAL", raising=False)
    monkeypatch.setattr(android, "POLL_SECONDS", 0.5)
    storage = tmp_path / "storage"

    def plug_in(phones=None, fault=None, desktop=None):
        paths = {"job": storage / android.PUSHED[1:], "media": storage / android.ANSWERS[1:]}
        app = desktop and desktop.command(tmp_path, storage / "installed.apk", ["AdbRun"], **paths)
        phones = {"one": "device"} if phones is None else phones
        (tmp_path / "phone.json").write_text(json.dumps({"phones": phones, "fault": fault, "app": app}))

    yield plug_in
    assert not [path for path in storage.rglob("*") if path.is_file()]
    assert not (tmp_path / "pid").exists()


@pytest.fixture
def package(tiny_package, tmp_path):
    """Its reference resizes in a way of its own."""
    folder = shutil.copytree(tiny_package, tmp_path / "package")
    size = Package(folder).manifest.input
    return reissued(folder, reference_input=Resize(size.height, size.width, "nearest", "crop", 0.5))


@pytest.mark.slow
def test_a_phone_gives_the_desktops_answers(plug_in, desktop, package, tmp_path):
    plug_in({"other": "offline", "my phone": "device"}, desktop=desktop)
    classifier = Classifier(package, engine="litert")
    data, field = tmp_path / "photos", tmp_path / "field"
    for index, folder in enumerate(each / label for each in (data, field) for label in classifier.labels):
        folder.mkdir(parents=True)
        for number in range(6):
            vectors.texture(320, 240, seed=6 * index + number).save(folder / f"{number}.jpg")

    options = {"runs": 10, "seconds": 0.1, "engine": "litert", "field": field}
    result = edgeleaf.bench(package, device=["android", "cpu"], serial="my phone", data=data, **options)

    phone, here = result.devices
    assert not phone.error
    on_cpu = [run for run in phone.raw.runs if run.engine == "litert"]
    assert [run.role for run in on_cpu] == ["reference", "package"]
    for ours, theirs, tolerance in zip(on_cpu, here.raw.runs, (1e-4, 0.05), strict=True):
        assert len(ours.probabilities) == len(phone.photos) > 0
        np.testing.assert_allclose(ours.probabilities, theirs.probabilities, atol=tolerance)
        assert ours.placement.startswith("CPU: XNNPACK")
    assert phone.field_photos == 18
    fields = [[row.field_accuracy for row in each.rows if row.engine == "litert"] for each in (phone, here)]
    assert None not in fields[0] and fields[0] == pytest.approx(fields[1], abs=100 / 18)
    on_gpu = [run for run in phone.raw.runs if run.engine == "litert-gpu"]
    assert [run.error.split(":")[0] for run in on_gpu] == ["The GPU delegate did not load"] * 3
    assert phone.raw.before.detail == "thermal status 2, battery 80%, plugged in"
    assert phone.throttled
    assert phone.raw.emulated and not any(row.p50_ms for row in phone.rows)


@pytest.mark.slow
def test_a_phone_says_why_an_onnx_reference_gives_no_speed_up(plug_in, desktop, onnx_reference):
    plug_in(desktop=desktop)
    (phone,) = edgeleaf.bench(onnx_reference, device="android", runs=1, seconds=0).devices
    assert [(row.engine, row.role) for row in phone.rows if not row.error] == [("litert", "package")]
    assert any("the reference is only reference/model.onnx" in note for note in phone.notes)


@pytest.mark.slow
def test_the_app_follows_the_whole_protocol(plug_in, desktop, colour_package, tmp_path):
    plug_in(desktop=desktop)
    package, folder = Package(colour_package), tmp_path / "job"
    protocol = Protocol(
        runs=25, seconds=0, throughput_seconds=0.01, sustained_seconds=0.2, window_seconds=0.01
    )
    samples = Samples(np.full((2, 24, 32, 3), vectors.COLOURS["green"], np.uint8), None)
    job = stage(
        folder, package, [], samples, {"op": colour_package.read_bytes(), "bad": b"junk"}, [], protocol
    )
    (folder / "bad").write_text("not a photo")
    vectors.texture(64, 48).save(folder / "good", "JPEG")

    found = android.measure(Request(folder, replace(job, photos=["bad", "good"])))

    run = found.runs[0]
    assert len(run.latency_ms) == 30  # whole turns of ten
    assert [bool(answer) for answer in run.probabilities] == [False, True]
    assert len(run.decode_ms) == len(run.resize_ms) == len(run.inference_ms) == 1
    assert np.argmax(run.sample_probabilities, axis=1).tolist() == [1, 1]
    assert (run.throughput[0].threads, run.throughput[-1].threads) == (1, int(found.system["cores"]))
    assert None not in (run.load_ms, run.first_answer_ms, run.peak_memory_mb)
    assert run.sustained[-1].reading.temperature_c == 31.5
    assert list(found.probe_ms) == ["op"]
    assert "probe bad did not load" in found.notes[0]


@pytest.mark.parametrize(
    ("phones", "options", "message"),
    [
        ({}, {}, "No phone is connected"),
        ({"one": "unauthorized"}, {}, "has not authorised this computer"),
        ({"one": "offline"}, {}, "is offline"),
        ({"one": "no permissions (missing udev rules?)"}, {}, "udev rules for Android"),
        ({"one": "recovery"}, {}, r"is not ready \(recovery\)"),
        (
            {"one": "device", "two": "device"},
            {},
            "2 phones are connected: one, two. Choose one with --serial",
        ),
        ({"one": "device"}, {"serial": "two"}, "No phone has the serial two"),
        ({"one": "device"}, {"engine": "openvino"}, "runs only LiteRT"),
    ],
)
def test_a_phone_that_cannot_be_used_is_explained(plug_in, colour_package, phones, options, message):
    plug_in(phones)
    with pytest.raises(EdgeleafError, match=message):
        edgeleaf.bench(colour_package, device="android", **options)


def test_a_missing_adb_is_explained(colour_package, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(tools, "_sdks", list)
    with pytest.raises(EdgeleafError, match="adb is not installed"):
        edgeleaf.bench(colour_package, device="android")


def test_an_adb_that_hangs_is_given_up_on(plug_in, colour_package, monkeypatch):
    plug_in(fault="hang")
    monkeypatch.setattr(android_adb, "ANSWER_SECONDS", 0.2)
    with pytest.raises(EdgeleafError, match="adb did not answer"):
        edgeleaf.bench(colour_package, device="android")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("install", "did not install: .*INSTALL_FAILED_OLDER_SDK"),
        ("full", "not copied to the phone: .*No space left"),
        ("crash", "The app crashed"),
        ("freeze", "Timed out: the app made no progress"),
        ("unplug", "Lost the link to the phone"),
    ],
)
@pytest.mark.slow
def test_a_failed_run_is_explained(plug_in, build_tools, colour_package, monkeypatch, fault, message):
    plug_in(fault=fault)
    monkeypatch.setattr(android, "SILENT_SECONDS", 0.0 if fault == "freeze" else 60)
    with pytest.raises(EdgeleafError, match=message):
        edgeleaf.bench(colour_package, device="android")


@pytest.mark.slow
def test_the_apps_own_failure_is_passed_on(plug_in, desktop, colour_package):
    plug_in(fault="bad job", desktop=desktop)
    with pytest.raises(EdgeleafError, match=r"failed on the phone: .*ZipException"):
        edgeleaf.bench(colour_package, device="android")


@pytest.mark.slow
def test_a_crash_on_the_gpu_keeps_the_cpus_figures(plug_in, build_tools, colour_package):
    plug_in(fault="gpu crash")
    (phone,) = edgeleaf.bench(colour_package, device="android").devices
    assert [row.engine for row in phone.rows] == ["litert"]
    assert any("crashed in the GPU delegate" in note for note in phone.notes)


@pytest.mark.slow
def test_ctrl_c_cleans_the_phone(plug_in, build_tools, colour_package, tmp_path):
    plug_in(fault="interrupt")
    command = [sys.executable, "-m", "edgeleaf", "bench", colour_package, "--device", "android"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=300)
    assert done.returncode == 130 and "Interrupted" in done.stderr
