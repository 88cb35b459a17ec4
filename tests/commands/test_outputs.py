"""No command replaces anything but its own earlier output for the same source."""

import json
import shutil
from inspect import signature
from pathlib import Path

import numpy as np
import onnx
import pytest
from typer.main import get_command
from typer.testing import CliRunner

import edgeleaf
from edgeleaf.bench.formats import FORMATS
from edgeleaf.bench.results import load_result
from edgeleaf.cli.main import app
from edgeleaf.publishing.digests import model_digest
from edgeleaf.publishing.outputs import claim
from edgeleaf_runtime import InputError
from tiny import leaf, write_photos

BRIEF = {"runs": 10, "seconds": 0, "engine": "litert"}
REFUSED = "replaces only its own earlier output"


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def twins(trained, tiny_photos, tmp_path_factory):
    """Two models that are both called model, and a package of each."""
    root = tmp_path_factory.mktemp("twins")
    (root / "a").mkdir()
    shutil.copy(trained, root / "a/model.keras")
    edgeleaf.train("mobilenetv2", tiny_photos, root / "b/model.keras")
    for name in "ab":
        edgeleaf.export(root / name / "model.keras", formats=["tflite"], out=root / name / "model")
    return root / "a", root / "b"


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def export(model, **options):
    return edgeleaf.export(model, formats=["onnx"], **options).path.as_posix()


def test_models_of_one_name_keep_their_own_packages(twins):
    a, b = (each / "model.keras" for each in twins)
    assert export(a) == "packages/model"
    first = contents("packages/model")
    assert export(b) == export(shutil.copy(b, "."), fp16=True) == "packages/model-2"
    with pytest.raises(InputError, match=REFUSED):
        export(b, out="packages/model")
    assert contents("packages/model") == first


def test_a_package_with_no_source_digest_is_known_by_its_models_training(twins):
    manifest = shutil.copytree(twins[0] / "model", Path("packages/model")) / "manifest.json"
    raw = json.loads(manifest.read_bytes())
    del raw["provenance"]["source_digest"]
    manifest.write_text(json.dumps(raw))
    assert [export(each / "model.keras") for each in twins[::-1]] == ["packages/model-2", "packages/model"]


def test_a_named_model_on_two_crops_gives_two_packages(tiny_photos):
    other = write_photos(Path("other"), counts=(12, 12, 2))
    assert [export("mobilenetv2", data=each, max_drop=10) for each in (tiny_photos, other)] == [
        "packages/mobilenetv2",
        "packages/mobilenetv2-2",
    ]


def test_weights_in_a_file_of_their_own_are_part_of_the_model(tiny_package):
    for name in "ab":
        Path(name).mkdir()
        model = onnx.load(tiny_package / "reference/model.onnx")
        onnx.save(model, f"{name}/model.onnx", save_as_external_data=True, location="weights")
    assert model_digest("a/model.onnx", None) == model_digest("b/model.onnx", None)
    (2 * np.fromfile("b/weights", np.float32)).tofile("b/weights")
    assert model_digest("a/model.onnx", None) != model_digest("b/model.onnx", None)


def test_a_trained_model_is_never_replaced(tiny_photos):
    Path("mdcn.curves.png").write_text("mine")
    assert edgeleaf.train("mdcn", tiny_photos).curves == Path("mdcn.curves-2.png")
    before = contents()
    with pytest.raises(InputError, match="never a trained model"):
        edgeleaf.train("mdcn", tiny_photos, "mdcn.keras")
    second = edgeleaf.train("mdcn", tiny_photos)
    assert (second.path, second.curves) == (Path("mdcn-2.keras"), Path("mdcn-2.curves.png"))
    assert before.items() <= contents().items() and Path("mdcn.curves.png").read_text() == "mine"


def test_nor_is_a_crops(tiny_photos):
    shutil.copytree(tiny_photos, "crops/bean")
    runs = [edgeleaf.train("mdcn", "crops", per_crop=True).models["bean"].path for _ in range(2)]
    assert runs == [Path("mdcn/bean.keras"), Path("mdcn-2/bean.keras")]
    with pytest.raises(InputError, match="never a trained model"):
        edgeleaf.train("mdcn", "crops", "mdcn", per_crop=True)


def test_bench_replaces_only_a_result_that_the_new_one_covers(twins, tiny_photos):
    a, b = (each / "model" for each in twins)
    outs = [f"result{suffix}" for suffix in FORMATS]
    edgeleaf.bench(a, out=outs, **BRIEF)
    before = contents()
    for out in outs:
        Path(f"my {out}").write_text("{}")
        for package, options in (b, {"out": out}), (a, {"out": f"my {out}"}):
            with pytest.raises(InputError, match=REFUSED):
                edgeleaf.bench(package, **options, **BRIEF)
    for options in {"out": a / "manifest.json"}, {"out": a / "report.html"}, {"data": tiny_photos}:
        with pytest.raises(InputError, match=REFUSED):
            edgeleaf.bench(a, **{"out": outs} | options, **BRIEF)
    assert before.items() <= contents().items()
    edgeleaf.bench(b, merge="result.json", out=outs, **BRIEF)
    edgeleaf.bench(merge="result.json", out=outs)
    assert len(load_result("result.json").devices) == 2


def test_photos_of_one_name_keep_their_own_pictures(tiny_package):
    for name, label in ("a", "rust"), ("b", "blight"):
        Path(name).mkdir()
        leaf(label, 1).save(f"{name}/1.png")
    paths = [edgeleaf.explain(tiny_package, f"{name}/1.png").path for name in "abb"]
    assert [path.name for path in paths] == ["1-tiny-gradcam.png", *["1-tiny-gradcam-2.png"] * 2]
    with pytest.raises(InputError, match=REFUSED):
        edgeleaf.explain(tiny_package, "b/1.png", out=paths[0])


def test_each_model_and_each_set_keeps_its_evaluation(twins, tiny_photos):
    a, b = (each / "model" for each in twins)
    other = write_photos(Path("other"), counts=(3, 2, 2))
    runs = (a, tiny_photos), (b, tiny_photos), (a, other), (b, shutil.copytree(tiny_photos, "moved"))
    assert [edgeleaf.evaluate(*run).folder.name for run in runs] == ["model", "model-2", "model-3", "model-2"]
    with pytest.raises(InputError, match=REFUSED):
        edgeleaf.evaluate(b, tiny_photos, out="evaluations/model")
    both = edgeleaf.evaluate([a, b], tiny_photos, files=False)
    assert [each.model for each in both.models] == ["model #1", "model #2"]


def test_two_runs_at_once_and_a_file_that_comes_during_the_work():
    path = Path("model.keras")
    with claim(path, set(), given=True) as first, claim(path, set(), given=False) as second:
        assert (first(), second()) == (path, Path("model-2.keras"))
        path.write_text("mine")
        assert first() == Path("model-3.keras")


def test_the_version_is_printed():
    done = CliRunner().invoke(app, ["--version"])
    assert done.exit_code == 0 and done.stdout.startswith("edgeleaf 0.")


@pytest.mark.parametrize("name", ["evaluate", "explain", "export", "predict"])
def test_a_command_and_its_function_have_the_same_defaults(name):
    function = signature(getattr(edgeleaf, name)).parameters
    for option in get_command(app).commands[name].params:
        if option.name in function and not option.required:
            default = function[option.name].default
            assert option.default == (",".join(default) if isinstance(default, tuple) else default)
