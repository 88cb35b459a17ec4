"""The JUnit tests in jvm/, each reported as a test here. Screenshots are left in the run's folder."""

import re
from functools import cache

import pytest
from PIL import Image

from android import answer_vectors, vectors
from android.desktop import JVM
from edgeleaf.apps.android.sources import MIN_SDK, TARGET_SDK
from edgeleaf_runtime import Classifier

pytestmark = pytest.mark.slow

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
    answer_vectors.write_answers(folder)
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


def test_the_library_gives_pythons_label_and_reason_on_mango(
    desktop, apk, mango_package, real_photos, tmp_path
):
    photos = sorted(path for path in (real_photos / "mango/test").rglob("*") if path.is_file())
    assert len(photos) > 500
    made = answer_vectors.blanks(256)
    for number, photo in enumerate(photos[::100]):
        spoilt = answer_vectors.spoilt(Image.open(photo).convert("RGB"))
        made |= {f"{way}-{number}": image for way, image in spoilt.items()}
    for name, image in made.items():
        photos.append(tmp_path / f"{name}.png")
        image.save(photos[-1], compress_level=1)
    model = mango_package / "model.tflite"
    answers = zip(photos, Classifier(model, engine="litert").predict_many(photos), strict=True)
    (tmp_path / "answers.tsv").write_text(
        "".join(answer_vectors.line(model, [path], each) for path, each in answers)
    )
    failures = desktop.junit(tmp_path, apk, ["LabelsTest"])
    assert failures == {"LabelsTest.agreesWithPython": ""}
