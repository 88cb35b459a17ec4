import json
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest
from PIL import Image

import edgeleaf
from edgeleaf.bench.results import BenchResult, DeviceResult
from edgeleaf.bench.staging import package_id
from edgeleaf.evaluation.inspection import photos as inspecting
from edgeleaf.evaluation.inspection.tables import package_parts, photos_parts
from edgeleaf_runtime import InputError
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.measuring.job import Protocol
from edgeleaf_runtime.package import Package
from tiny import leaf, reissued

GATE = {
    **{"verdict": "met", "cause": "", "safe": True, "changed": 1.0, "divergence": 0.5},
    **{"drop": {"points": 0.1, "error": 0.2}, "classes": {}, "field": {}},
}
TEST = {
    **{"photos": 200, "reference_accuracy": 98.5, "accuracy": 97.5, "agreement": 99.0},
    "drop": {"points": 1.0, "low": -0.5, "high": 2.5},
}
FIRST_REPORT = {  # the keys that the first release wrote
    **{"name": "tiny", "inside": "A DenseNet", "precision": "int8", "verdict": "met", "max_drop": 1.0},
    **{"measured": True, "recorded": None, "mb": 0.1, "zipped_mb": 0.1, "reference_mb": 0.4, "classes": {}},
    **{"float_layers": [], "stages": [], "candidates": [], "chosen": "", "licence": "", "notes": []},
    "engines": [{"engine": "litert", "gate": GATE, "test": TEST, "reference_ms": 6.0, "ms": 2.0}],
}


def write_set(folder, backgrounds, counts=(30, 30)):
    """The leaf gives the class, and the background may."""
    for number, (label, background, count) in enumerate(
        zip(("blight", "rust"), backgrounds, counts, strict=True)
    ):
        (folder / label).mkdir(parents=True)
        for index in range(count):
            image = leaf(background, 1000 * number + index, 64)
            image.paste(leaf(label, index, 40), (12, 12))
            image.save(folder / label / f"{index}.png")
    return folder


@pytest.mark.parametrize("folder", ["photos", "photos/test"])
@pytest.mark.parametrize(("backgrounds", "telling"), [(("healthy", "sky"), True), (("sky", "sky"), False)])
def test_only_a_background_that_gives_the_class_away_is_a_warning(folder, backgrounds, telling):
    write_set(Path(folder), backgrounds, (30, 100))
    result = edgeleaf.inspect("photos")
    assert (result.borders.chance, result.borders.telling) == (50, telling)
    assert result.borders.accuracy > 90 if telling else result.borders.accuracy < 70
    assert any("borders alone" in note for note in result.notes) == telling
    assert any("rust has 3.3 times the photos of blight" in note for note in result.notes)


def test_duplicates_and_unreadable_files_are_listed_without_tensorflow(command, tiny_photos):
    photos = Path(shutil.copytree(tiny_photos, "photos"))
    (photos / "manifest.json").write_text("{}")
    (photos / "train/rust/broken.jpg").write_text("no photo")
    shutil.copy(photos / "train/rust/1.png", photos / "test/rust/again.png")
    shutil.copy(photos / "val/rust/2.png", photos / "val/blight/same.png")
    Image.open(photos / "train/healthy/3.png").resize((96, 96)).save(
        photos / "train/rust/big.jpg", quality=80
    )
    done = command("inspect", photos, "--json")
    assert done.returncode == 0
    result = json.loads(done.stdout)
    assert result["counts"]["rust"] == {"train": 25, "val": 20, "test": 9}
    assert list(result["unreadable"]) == ["photos/train/rust/broken.jpg"]
    found = {each["where"]: [sorted(pair) for pair in each["pairs"]] for each in result["duplicates"]}
    assert found == {
        "two classes": [
            ["photos/val/blight/same.png", "photos/val/rust/2.png"],
            ["photos/train/healthy/3.png", "photos/train/rust/big.jpg"],
        ],
        "test and train": [["photos/test/rust/again.png", "photos/train/rust/1.png"]],
    }
    assert result["borders"]["photos"] == 61 + 24  # not the leaked one
    assert "Copies in two classes: 2 pairs" in str(list(photos_parts(edgeleaf.inspect(photos))))


def test_a_pair_that_is_found_twice_is_listed_once(monkeypatch):
    checked = inspecting.check_photos(write_set(Path("photos"), ("healthy", "sky"), (4, 1)))
    a, b, *_ = checked.photos.train
    checked.found.alike[:] = [(a, b), (b, a)]
    monkeypatch.setattr(inspecting, "check_photos", lambda _: checked)
    assert [len(each.pairs) for each in edgeleaf.inspect("photos").duplicates] == [1]


def test_a_few_photos_get_no_border_score():
    assert edgeleaf.inspect(write_set(Path("photos"), ("healthy", "sky"), (4, 1))).borders is None


def test_a_package_shows_its_figures_from_a_folder_and_a_zip(tiny_package):
    package = Path(shutil.copytree(tiny_package, "package", ignore=shutil.ignore_patterns("openvino")))
    (package / "report.json").write_text(json.dumps({**FIRST_REPORT, "a later key": [1]}))
    (package / "notes.json").write_text("{")
    for name, identity in ("pi", package_id(Package(package))), ("old", "another"):
        device = DeviceResult(name, "package", identity, "", Protocol(), [], error="It overheated.")
        (package / f"{name}.json").write_text(json.dumps(BenchResult([device]).to_json()))
    for path in package, shutil.make_archive("zipped", "zip", ".", "package"):
        result = edgeleaf.inspect(path)
        assert [each.name for each in result.places if each.runs] == ["litert", "onnxruntime", "android"]
        assert ([each.device for each in result.benches], result.damaged) == (["pi"], [])
        shown = str(list(package_parts(result)))
        assert all(part in shown for part in ("97.5%", "3.0x", "It overheated.", "Left out old.json"))
    lone = edgeleaf.inspect(package / "model.tflite")
    assert ([asdict(each)["state"] for each in lone.files], lone.report) == (["intact"], None)


def test_android_cannot_run_hand_made_features(tiny_package):
    reissued(Path(shutil.copytree(tiny_package, "package")), input=Resize(32, 32, threshold=90))
    assert [each.name for each in edgeleaf.inspect("package").places if not each.runs] == ["android"]


def test_a_damaged_file_is_listed_and_then_fails(command, tiny_package):
    Path(shutil.copytree(tiny_package, "package"), "model.onnx").write_bytes(b"")
    done = command("inspect", "package")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "the hash of model.onnx does not match" in done.stderr
    assert ["model.onnx", "-", "damaged"] in [line.split() for line in done.stdout.splitlines()]


def test_mistakes_are_named():
    for name, message in [("m.keras", "is a model"), ("a.jpg", "not a folder"), ("m.tflite", "is damaged")]:
        with pytest.raises(InputError, match="No photos or package"):
            edgeleaf.inspect(name)
        Path(name).write_text("something")
        with pytest.raises(InputError, match=message):
            edgeleaf.inspect(name)
