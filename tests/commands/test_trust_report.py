import json
from dataclasses import replace

import numpy as np
import pytest

import edgeleaf
from edgeleaf.reports.export_page import report_page
from edgeleaf.reports.export_summary import engine_table, remarks
from edgeleaf_runtime import Classifier, InputError
from tiny import leaf, write_photos


def test_the_report_shows_field_photos_beside_the_test_photos(trained, tiny_photos, tmp_path):
    field = write_photos(tmp_path / "field", counts=(2, 1, 1))
    for seed, path in enumerate(sorted(field.glob("*/*/*")), 5000):  # new to the model
        leaf(path.parent.name, seed).save(path)
    for seed, path in enumerate(sorted(field.glob("*/rust/*"))):
        leaf("rust", seed).point(lambda level: level // 10).save(path)
    done = edgeleaf.export(trained, data=tiny_photos, field=field, formats=["onnx"], out=tmp_path / "out")
    test, other = done.report.trust.values()
    assert (test.photos, test.accuracy, test.called_healthy) == (24, 100, 0)
    assert test.unsure <= 5 and test.calibration_error < 0.05
    assert (other.photos, other.reasons["too dark"], other.sure_accuracy) == (12, 4, 100)
    assert "Field" in engine_table(done.report)[0]
    assert any(line.startswith("Field photos (12): 33.3%") for line in remarks(done.report))
    assert "Diseased, but called healthy" in (done.path / "report.html").read_text()
    assert json.loads((done.path / "report.json").read_text())["engines"][0]["field"]["photos"] == 12

    # Undoing the recorded temperature gives the source's own probabilities.
    package, reference = (Classifier(done.path, engine) for engine in ("onnxruntime", "reference"))
    calibrated, source = (
        np.array(list(each.predict(leaf("other", 0)).probabilities.values())) for each in (package, reference)
    )
    undone = calibrated**package.package.manifest.temperature
    np.testing.assert_allclose(undone / undone.sum(), source, atol=1e-4)


def test_without_photos_only_the_pixels_are_checked(trained, tmp_path):
    done = edgeleaf.export(trained, formats=["tflite"], out=tmp_path / "out")
    black = Classifier(done.path).predict(np.zeros((8, 8, 3), np.uint8))
    assert (black.reason, black.familiarity, done.report.trust) == ("too dark", None, {})
    assert any("cannot tell a leaf" in note for note in done.report.notes)

    # As where LiteRT cannot run the reference.
    untimed = replace(done.report, engines=[replace(done.report.engines[0], reference_ms=None)], stages=[])
    assert engine_table(untimed)[1][0][-1] == "-"
    assert "Stages" in report_page(done.report) and "Stages" not in report_page(untimed)


def test_field_photos_of_other_classes_are_refused(trained, tmp_path):
    field = write_photos(tmp_path / "field", ("apple", "pear"), (2, 1, 1))
    with pytest.raises(InputError, match="not the model's"):
        edgeleaf.export(trained, field=field, out=tmp_path / "out")
