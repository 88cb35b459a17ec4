"""model.tflite, alone, answers in other people's runtimes as it does in ours."""

import ctypes.util
import json
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from edgeleaf.photos import find_photos
from edgeleaf_export.data.synthetic_leaves import draw_leaves
from edgeleaf_runtime import Classifier
from edgeleaf_runtime.photo import prepare
from install.environments import install, run
from prerequisites import need

HERE = Path(__file__).parent
NO_XNNPACK = "BUILTIN_WITHOUT_DEFAULT_DELEGATES"
OFFLINE = ("unshare", "--map-root-user", "--net")
ROUNDING = 0.1  # int8 kernels round differently, and that shows where a photo lies between two classes


@pytest.fixture(scope="module", params=["tiny_package", "mango_package"])
def case(request, tmp_path_factory):
    if request.param == "mango_package":
        photos = find_photos(request.getfixturevalue("real_photos") / "mango/val")[::18]
    else:
        photos = draw_leaves(8, seed=5)
    folder = tmp_path_factory.mktemp("alone")
    model = shutil.copy(request.getfixturevalue(request.param) / "model.tflite", folder)
    ours = Classifier(model)
    pixels = [prepare(photo, ours.input) for photo in photos]
    np.save(folder / "photos.npy", pixels)
    expected = np.array(
        [[*each.probabilities.values(), each.familiarity] for each in map(ours.predict, pixels)]
    )
    labels = (*ours.labels, "familiarity")
    return SimpleNamespace(files=(model, folder / "photos.npy"), labels=labels, expected=expected)


@pytest.fixture(scope="module")
def old_runtime(tmp_path_factory):
    found = subprocess.run(
        [sys.executable, "-m", "uv", "python", "find", "3.11"], capture_output=True, text=True
    )
    need(platform.system() == "Linux" and not found.returncode, "tflite-runtime needs Linux and Python 3.11")
    folder = tmp_path_factory.mktemp("tflite-runtime")
    return install(folder, "tflite-runtime==2.14.0", "numpy<2", python=found.stdout.strip())


@pytest.fixture(scope="module")
def mediapipe(tmp_path_factory):
    need(
        shutil.which("unshare") and not subprocess.run([*OFFLINE, "true"]).returncode, "unshare -n must work"
    )
    need(all(map(ctypes.util.find_library, ("EGL", "GL", "GLESv2"))), "run .ci/setup-install for MediaPipe")
    return install(tmp_path_factory.mktemp("mediapipe"), "mediapipe==1.5.0")


def assert_same_answers(given, expected):
    given = np.array(given)
    np.testing.assert_allclose(given[:, :-1], expected[:, :-1], atol=ROUNDING)
    np.testing.assert_allclose(
        given[:, -1], expected[:, -1], atol=2 * ROUNDING
    )  # familiarity is steep at 0.5
    assert np.abs(given - expected).mean() < ROUNDING / 10


def test_litert_without_xnnpack(case):
    printed = run(sys.executable, HERE / "read_with_tflite.py", "ai_edge_litert", NO_XNNPACK, *case.files)
    assert_same_answers(json.loads(printed), case.expected)


@pytest.mark.parametrize("kernels", ["AUTO", NO_XNNPACK])
@pytest.mark.slow
def test_tflite_runtime_2_14(case, old_runtime, kernels):
    printed = run(
        old_runtime / "python", HERE / "read_with_tflite.py", "tflite_runtime", kernels, *case.files
    )
    assert_same_answers(json.loads(printed), case.expected)


@pytest.mark.slow
def test_mediapipe_reads_the_labels(case, mediapipe):
    answers = json.loads(run(*OFFLINE, mediapipe / "python", HERE / "read_with_mediapipe.py", *case.files))
    assert {label for answer in answers for label in answer} == set(case.labels)
    assert_same_answers(
        [[answer.get(label, 0) for label in case.labels] for answer in answers], case.expected
    )
