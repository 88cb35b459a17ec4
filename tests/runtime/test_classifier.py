import io
import itertools
import json
import os
import runpy
import shutil
import subprocess
import sys
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edgeleaf
from edgeleaf_runtime import Classifier, EdgeleafError, InputError
from edgeleaf_runtime.engines import ENGINES, load
from edgeleaf_runtime.manifest import OPTIONAL, Resize
from edgeleaf_runtime.package import sha256
from edgeleaf_runtime.parallel import AHEAD, in_order
from tiny import leaf, reissued


@pytest.fixture(scope="module")
def samples(tiny_package):
    return dict(np.load(tiny_package / "reference/samples.npz"))


@pytest.fixture
def copy(tiny_package, tmp_path):
    return shutil.copytree(tiny_package, tmp_path / "copy")


def edit_manifest(package, **changes):
    path = package / "manifest.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))


@pytest.mark.parametrize("engine", [*ENGINES, "reference"])
def test_every_engine_answers_silently(tiny_package, samples, engine, capfd):
    classifier = Classifier(tiny_package, engine)
    results = [classifier.predict(pixels) for pixels in samples["inputs"]]
    found = np.array([list(each.probabilities.values()) for each in results])
    if engine == "reference":
        other = load(classifier.package, "onnxruntime", 1, reference=True)
        np.testing.assert_allclose(found, [other(pixels[None]) for pixels in samples["inputs"]], atol=1e-4)
    else:
        assert np.abs(found - samples["probabilities"]).mean() < 0.02
    for each in results:
        assert each.confidence == each.probabilities[each.label] == max(each.probabilities.values())
        assert each.unsure == (each.reason is not None)
        assert (each.familiarity is None) == (engine == "reference")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("engine", ENGINES)
def test_every_engine_takes_views_and_is_safe_to_share(tiny_package, samples, engine):
    classifier = Classifier(tiny_package, engine)
    views = [pixels[..., ::-1] for pixels in samples["inputs"]]  # as from OpenCV
    alone = [classifier.predict(view.copy()) for view in views]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(classifier.predict, views * 50)) == alone * 50
    assert len({each.confidence for each in alone}) > 1


def test_a_zip_and_a_lone_tflite_answer_like_the_folder(tiny_package, samples, tmp_path):
    zipped = shutil.make_archive(tmp_path / "leaf", "zip", tiny_package.parent, tiny_package.name)
    lone = shutil.copy(tiny_package / "model.tflite", tmp_path)
    photo = samples["inputs"][0]
    assert (
        Classifier(zipped).predict(photo)
        == Classifier(lone).predict(photo)
        == Classifier(tiny_package).predict(photo)
    )


def test_a_package_without_thresholds_is_unsure_only_of_low_confidence(copy):
    path = reissued(copy, unsure=None, temperature=1.0) / "manifest.json"
    older = {key: value for key, value in json.loads(path.read_text()).items() if key not in OPTIONAL}
    path.write_text(json.dumps(older))
    classifier = Classifier(copy)
    black = classifier.predict(np.zeros((9, 9, 3), np.uint8))
    assert black.reason == ("between classes" if black.confidence < 0.5 else None)
    assert json.loads(classifier.package.manifest.to_json()) == older


def test_only_the_newest_format_is_written(tiny_package):
    stored = json.loads((tiny_package / "manifest.json").read_text())
    assert (
        stored["format_version"]
        == Classifier(tiny_package / "model.tflite").package.manifest.format_version
        == 2
    )
    assert (stored["input"]["share"], stored["input"]["threshold"]) == (1, None)


def test_an_open_file_is_a_photo_and_stays_open(tiny_package, tmp_path):
    classifier, path, written = Classifier(tiny_package), tmp_path / "leaf.png", io.BytesIO()
    for target in (path, written):
        leaf("rust", 0).save(target, "PNG")
    expected = classifier.predict(path)
    with path.open("rb") as file, subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as pipe:
        assert list(classifier.predict_many([file, written, pipe.stdout])) == [expected] * 3
        assert edgeleaf.predict(tiny_package, file) == {file: expected}
        with pytest.raises(InputError, match="list of photos"):
            classifier.predict_together(file)
    with pytest.raises(InputError, match=r"leaf\.png.*closed file"):
        classifier.predict(file)
    with path.open() as text, pytest.raises(InputError, match="binary mode"):
        classifier.predict(text)


def test_the_best_engine_is_one_whose_file_is_there(copy):
    assert Classifier(copy).engine == "litert"
    (copy / "model.tflite").unlink()
    assert Classifier(copy).engine == "openvino"


def test_it_outlives_its_files(copy, samples):
    classifier = Classifier(copy)
    expected = [classifier.predict(pixels) for pixels in samples["inputs"]]
    shutil.rmtree(copy)
    assert list(classifier.predict_many(list(samples["inputs"]) * 20)) == expected * 20


def test_predict_many_raises_in_place_or_returns_errors(tiny_package, samples):
    classifier, photo = Classifier(tiny_package), samples["inputs"][0]
    answers = classifier.predict_many([photo, b"junk", photo])
    assert next(answers) == classifier.predict(photo)
    with pytest.raises(InputError, match="Cannot read"):
        next(answers)
    first, error, last = classifier.predict_many([photo, b"junk", photo], return_errors=True)
    assert first == last and isinstance(error, InputError)
    with pytest.raises(InputError, match="list of photos"):
        list(classifier.predict_many("leaf.jpg"))


@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(st.integers(1, 5), st.integers(0, 60))
def test_in_order_keeps_the_order_and_reads_only_a_few_ahead(workers, wanted):
    endless = itertools.count()
    assert list(itertools.islice(in_order(str, endless, workers), wanted)) == list(map(str, range(wanted)))
    assert next(endless) <= wanted + AHEAD * workers
    assert list(in_order(str, range(3 * wanted), workers)) == list(map(str, range(3 * wanted)))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "No package at"),
        (lambda p: (p / "manifest.json").unlink(), "not an edgeleaf package"),
        (lambda p: (p / "manifest.json").write_text("{"), "damaged: manifest.json"),
        (lambda p: (p / "manifest.json").write_text("[]"), "damaged: manifest.json"),
        (lambda p: (p / "model.tflite").write_bytes(b"cut"), "model.tflite does not match its hash"),
        (lambda p: (p / "model.tflite").unlink(), "has no model.tflite"),
        (lambda p: edit_manifest(p, format_version=99), "format 99.*Upgrade"),
        (lambda p: edit_manifest(p, labels=[]), "labels"),
        (lambda p: edit_manifest(p, unsure={"dark_below": 3}), "damaged.*foreign_below"),
        (lambda p: edit_manifest(p, unsure=[]), "damaged"),
        (lambda p: edit_manifest(p, temperature="warm"), "damaged"),
        (lambda p: reissued(p, labels=("only",)), "1 labels for"),
        (lambda p: reissued(p, input=Resize(7, 9)), "damaged"),
    ],
)
def test_a_bad_package_is_explained(copy, samples, damage, message):
    damage(copy)
    with pytest.raises(InputError, match=message):
        Classifier(copy, "litert").predict(samples["inputs"][0])


@settings(derandomize=True, max_examples=120, deadline=None, database=None)
@given(st.booleans(), st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_damaged_single_file_is_refused_or_answers_the_same(
    tiny_package, samples, tmp_path_factory, zipped, where, cut
):
    folder, photo = tmp_path_factory.mktemp("damaged"), samples["inputs"][0]
    path = Path(
        shutil.make_archive(folder / "p", "zip", tiny_package)
        if zipped
        else shutil.copy(tiny_package / "model.tflite", folder)
    )
    data = bytearray(path.read_bytes())
    place = int(where * len(data))
    data[place] ^= 0xFF
    path.write_bytes(data[:place] if cut else data)
    try:
        assert Classifier(path, "litert").predict(photo) == Classifier(tiny_package).predict(photo)
    except InputError as error:
        assert str(path) in str(error)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_file_that_the_engine_refuses_gives_our_error(copy, engine, capfd):
    for name in ENGINES[engine].files:
        (copy / name).write_bytes(b"from the future")
    edit_manifest(copy, files=dict.fromkeys(ENGINES[engine].files, sha256(b"from the future")))
    with pytest.raises(EdgeleafError, match=f"{engine} cannot load"):
        Classifier(copy, engine)
    assert capfd.readouterr().err == ""


def test_bad_options_are_explained(tiny_package):
    with pytest.raises(InputError, match="Unknown engine 'tensorrt'"):
        Classifier(tiny_package, "tensorrt")
    with pytest.raises(InputError, match="at least 1"):
        Classifier(tiny_package, threads=0)
    with pytest.raises(InputError, match="at most 1024"):
        Classifier(tiny_package, threads=1025)


@pytest.mark.parametrize("engine", ENGINES)
def test_nothing_heavy_is_imported_and_nothing_is_left_at_home(tiny_package, tmp_path, engine):
    script = "import sys, edgeleaf_runtime as r; r.Classifier(*sys.argv[1:])\n"
    script += "print(*filter(sys.modules.get, sys.modules))"
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    modules = subprocess.check_output(
        [sys.executable, "-c", script, tiny_package, engine], env=environment, text=True
    )
    assert not {"tensorflow", "keras", "scipy", "edgeleaf", "openvino_telemetry"} & set(modules.split())
    assert not list(tmp_path.iterdir())


def test_the_camera_example_names_each_frame(tiny_package, monkeypatch, capsys):
    camera = mock.MagicMock()
    frame = np.full((480, 640, 3), 90, np.uint8)
    camera.return_value.__enter__.return_value.capture_array.side_effect = [frame, frame, KeyboardInterrupt]
    monkeypatch.setitem(sys.modules, "picamera2", types.SimpleNamespace(Picamera2=camera))
    monkeypatch.setattr(sys, "argv", ["pi_camera.py", str(tiny_package)])
    runpy.run_path(Path(__file__).parents[2] / "examples/pi_camera.py")
    result = Classifier(tiny_package).predict(frame)
    assert capsys.readouterr().out.count("not sure" if result.unsure else result.label) == 2
