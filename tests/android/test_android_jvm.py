"""The JUnit tests in jvm/, each reported as a test here. Screenshots are left in the run's folder."""

import re
from functools import cache

import pytest

from android import vectors
from android.desktop import JVM
from edgeleaf.apk.sources import MIN_SDK, TARGET_SDK
from edgeleaf_runtime import Classifier

# Robolectric's camera cannot start a session on the oldest Android.
CLASSES = {MIN_SDK: ("LibraryTest", "ScreenTest"), TARGET_SDK: ("LibraryTest", "ScreenTest", "CameraTest")}
TESTS = [
    (sdk, f"{name}.{method}")
    for sdk, names in CLASSES.items()
    for name in names
    for method in re.findall(r"@Test\s+public void (\w+)", (JVM / f"{name}.java").read_text())
]


@pytest.fixture(scope="module")
def written_vectors(desktop, tmp_path_factory):
    folder = tmp_path_factory.mktemp("vectors")
    vectors.write_packages(folder)
    vectors.write_photos(folder)
    return folder


@pytest.fixture(scope="module")
def failures_on(desktop, apk, written_vectors, tmp_path_factory):
    @cache
    def failures_on(sdk):
        work = tmp_path_factory.mktemp(f"api{sdk}-")
        return desktop.junit(work, apk, CLASSES[sdk], sdk=sdk, vectors=written_vectors)

    return failures_on


@pytest.mark.parametrize(("sdk", "name"), TESTS)
def test_junit(failures_on, sdk, name):
    failure = failures_on(sdk)[name]
    assert not failure, failure


def test_the_library_gives_pythons_label_on_mango(desktop, apk, mango_package, real_photos, tmp_path):
    photos = sorted(path for path in (real_photos / "mango/test").rglob("*") if path.is_file())
    answers = Classifier(mango_package, engine="litert").predict_many(photos)
    lines = [f"{photo}\t{answer.label}\n" for photo, answer in zip(photos, answers, strict=True)]
    (tmp_path / "labels.tsv").write_text("".join(lines))
    assert len(lines) > 500
    failures = desktop.junit(tmp_path, apk, ["LabelsTest"], model=mango_package / "model.tflite")
    assert failures == {"LabelsTest.agreesWithPython": ""}
