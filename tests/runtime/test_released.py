"""What released versions wrote must always open, and answer as it did."""

import json
import shutil

import pytest

import edgeleaf
from edgeleaf_runtime import Classifier
from edgeleaf_runtime.engines import ENGINES
from prerequisites import need

TOLERANCE = 0.05  # between engines and processors


@pytest.fixture
def released(real_photos):
    folder = real_photos.parent / "released"
    need(folder.is_dir(), "put the released packages in released/, beside EDGELEAF_TEST_DATA")
    return folder


def test_every_package_gives_its_recorded_answers_in_every_form(released, real_photos, tmp_path):
    recorded = json.loads((released / "answers.json").read_text())
    assert set(recorded) == {path.parent.name for path in released.glob("*/manifest.json")} != set()
    for name, answers in recorded.items():
        folder = released / name
        zipped = shutil.make_archive(tmp_path / name, "zip", released, name)
        forms = [(folder / "model.tflite", None), (zipped, None), *((folder, each) for each in ENGINES)]
        for classifier in (Classifier(*form) for form in forms):
            for photo, then in answers.items():
                now = classifier.predict(real_photos / photo)
                assert (now.label, now.reason) == (then["label"], then["reason"]), (name, photo)
                assert now.confidence == pytest.approx(then["confidence"], abs=TOLERANCE)
        assert {each.state for each in edgeleaf.inspect(folder).files} <= {"intact", "absent"}


@pytest.mark.parametrize(
    ("name", "version", "stored_id"),
    [("package-1", 1, "13b171b1d6e52a26"), ("package-2", 2, "dc1e14812c03e7d6")],
)
def test_a_package_is_benched_under_the_id_that_stored_results_give_it(released, name, version, stored_id):
    (result,) = edgeleaf.bench(released / name, engine="litert", runs=1, seconds=0).devices
    assert result.rows[1].speed_up and result.rows[1].sample_difference < TOLERANCE
    assert result.package_id.startswith(stored_id)
    assert edgeleaf.inspect(released / name).manifest.format_version == version


def test_the_trained_model_answers_as_the_reference_that_was_exported_from_it(released, real_photos):
    from edgeleaf.models.trained import Trained
    from edgeleaf_runtime.photo import prepare

    trained = Trained.load(released / "trained-1.keras")
    reference = Classifier(released / "package-1", "reference")
    assert tuple(trained.card.labels) == reference.labels
    for photo in json.loads((released / "answers.json").read_text())["package-1"]:
        pixels = prepare(real_photos / photo, trained.card.input)
        expected = list(reference.predict(pixels).probabilities.values())
        assert trained.model(pixels[None].astype("float32"))[0].numpy() == pytest.approx(expected, abs=1e-3)
