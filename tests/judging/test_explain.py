import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import edgeleaf
from edgeleaf.cli.explain import explain as run_command
from edgeleaf.commands import explain as command_module
from edgeleaf.evaluation.explanation.attention import moved
from edgeleaf.models import source
from edgeleaf.models.trained import Card
from edgeleaf_export import GraphTeacher
from edgeleaf_export.execution.gradcam import grad_cam
from edgeleaf_export.execution.runners import logits, pooled
from edgeleaf_export.frontends.onnx.dequantize import read_back
from edgeleaf_export.ir import FEATURES, INPUT, Graph, Layer, affine
from edgeleaf_export.packaging.package import Written
from edgeleaf_export.passes.raw_input import read_raw_input
from edgeleaf_export.pruning.truncation import fit_classifier
from edgeleaf_export.quantization.equalization import equalize
from edgeleaf_export.quantization.quantize import quantize
from edgeleaf_export.targets.onnx import write_onnx
from edgeleaf_runtime import InputError
from edgeleaf_runtime.handcrafted import handcrafted_features
from edgeleaf_runtime.manifest import Manifest
from tiny import Builder, dense_net, leaf, pixels

SIDE, PATCH = 64, 12
CLASSES = ("clean", "spotted")
SPOT, DECOY = (44, 10), (10, 40)  # x and y of a corner
METHODS = ("gradcam++", "lime")


def scene(seed, spot, decoy):
    """Every photo has a red patch, as loud as the blue one that decides the class."""
    image = leaf("healthy", seed, SIDE)
    for corner, colour in (decoy, (230, 40, 40)), (spot, (40, 40, 230)):
        if corner is not None:
            image.paste(colour, (*corner, corner[0] + PATCH, corner[1] + PATCH))
    return np.asarray(image)


def network(seed):
    net = Builder(seed, SIDE)
    return net.finish(net.conv(net.conv("norm", 24, 3, 2, "relu"), 64, 3, 2, "relu"), 2)


@pytest.fixture(scope="module")
def scenes():
    corners = np.random.default_rng(0).integers(0, SIDE - PATCH, (120, 2, 2)).tolist()
    return np.stack([scene(n, spot if n % 2 else None, decoy) for n, (spot, decoy) in enumerate(corners)])


@pytest.fixture(scope="module")
def spotter(scenes):
    graph = network(0)
    last = graph.layers[-3].name
    return fit_classifier(graph, last, pooled(graph, [last])(scenes), 8 * np.eye(2)[np.arange(120) % 2]).graph


@pytest.fixture(scope="module")
def quantized(spotter, scenes):
    return quantize(equalize(read_raw_input(spotter), scenes[:24]), scenes[:24])


@pytest.fixture(scope="module")
def package(spotter, quantized, tmp_path_factory):
    folder = tmp_path_factory.mktemp("spotter")
    manifest = Manifest("spotter", CLASSES, spotter.input, spotter.input, "int8")
    written = Written.of(quantized, manifest, ["litert", "onnxruntime"])
    for name, content in written.package(GraphTeacher(spotter, CLASSES)).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture
def photo():
    Image.fromarray(scene(500, SPOT, DECOY)).save("$leaf^$.png")
    return "$leaf^$.png"


@pytest.fixture
def explain_graph(monkeypatch):
    monkeypatch.setattr(command_module, "overlays", lambda *_: b"")  # drawing is most of the time

    def explain(graph, photo, method):
        opened = source.Opened(
            GraphTeacher(graph, CLASSES), Card("spotter", "", CLASSES, graph.input, "", {})
        )
        monkeypatch.setattr(source, "open_source", lambda *_, **__: opened)
        result = edgeleaf.explain("mdcn", photo, method=method, label="Spotted", samples=200)
        result.path.unlink()
        return result.sides[0]

    return explain


def on_spot(peak):
    return all(corner <= share * SIDE <= corner + PATCH for share, corner in zip(peak, SPOT, strict=True))


@pytest.mark.parametrize("method", METHODS)
def test_reference_and_package_both_find_the_planted_patch(package, photo, method):
    result = edgeleaf.explain(package, photo, method=method)
    assert (result.label, [each.role for each in result.sides]) == ("spotted", ["reference", "package"])
    assert all(on_spot(each.peak) for each in result.sides)
    assert 0 < result.moved < 20
    assert Image.open(result.path).width > 1000


@pytest.mark.parametrize("method", METHODS)
def test_random_weights_change_the_explanation(explain_graph, spotter, photo, method):
    trained = explain_graph(spotter, photo, method).heat
    assert (explain_graph(spotter, photo, method).heat == trained).all()
    for seed in 1, 2, 3:
        heat = explain_graph(network(seed), photo, method).heat
        assert not heat.any() or moved(trained, heat) > 25


@pytest.mark.parametrize("method", METHODS)
def test_an_overlay_lines_up_with_a_centre_crop(explain_graph, spotter, photo, method):
    wide = leaf("healthy", 3, 200).crop((0, 0, 200, 128))
    wide.paste(Image.open(photo), (68, 32))
    wide.save("wide.png")
    cropping = replace(spotter, input=replace(spotter.input, fit="crop", share=0.5))
    assert on_spot(explain_graph(cropping, "wide.png", method).peak)


def test_lime_leaves_the_enhancing_to_the_model(explain_graph, spotter, photo, monkeypatch):
    seen = []
    monkeypatch.setattr("edgeleaf_runtime.photo.segment", lambda given, _: seen.append(given) or given // 2)
    explain_graph(replace(spotter, input=replace(spotter.input, threshold=100)), photo, "lime")
    assert len(seen) == 201
    # The photo, and LIME's copy with nothing hidden. Threads take the copies in any order.
    assert any((seen[0] == copy).all() for copy in seen[1:])


@pytest.mark.parametrize("seed", range(3))
def test_nudging_a_pooled_head_gives_the_true_gradient(seed):
    net = Builder(seed)
    hidden = net.conv(net.add("mean", net.conv("norm", 24, 3, 2, "relu")), 16)
    net.conv(net.add("hardswish", hidden), 3)
    graph, given = Graph(dense_net().input, tuple(net.layers)), pixels(1)[0]
    *body, mean, first, curve, last = graph.layers
    flat = Layer("flat", "reshape", mean.inputs, shape=(1, 1, 16 * 16 * 24))  # the same head, with no mean
    spread = replace(first, inputs=("flat",), weight=np.tile(first.weight, 16 * 16) / (16 * 16))
    (expected,) = grad_cam(graph.with_layers([*body, flat, spread, curve, last]), given, 1)
    assert expected.any()
    np.testing.assert_allclose(grad_cam(graph, given, 1)[0], expected, rtol=0.01)


def test_every_pooled_scale_gets_a_map():
    net = Builder()
    fine = net.conv("norm", 8, 3, 2, "relu")
    net.conv(net.add("concat", net.add("mean", fine), net.add("max", net.conv(fine, 8, 3, 2, "relu"))), 3)
    maps = grad_cam(Graph(dense_net().input, tuple(net.layers)), pixels(1)[0], 0)
    assert [each.shape for each in maps] == [(16, 16), (8, 8)]


def test_hand_made_features_beside_the_photo_leave_its_map_alone(spotter):
    *body, mean, dense = spotter.layers
    given = scene(500, SPOT, DECOY)
    count = len(handcrafted_features(given))
    second = Layer(FEATURES, "features", (INPUT,), shape=(1, 1, count))
    both = Layer("both", "concat", (mean.name, FEATURES))
    weight = np.concatenate([dense.weight, np.ones((2, 1, 1, count), np.float32)], 3)
    graph = spotter.with_layers([*body, mean, second, both, replace(dense, inputs=("both",), weight=weight)])
    found = grad_cam(read_back(write_onnx(graph)), given, 1)
    np.testing.assert_allclose(found, grad_cam(spotter, given, 1), rtol=1e-3, atol=1e-4)


def test_written_models_read_back(spotter, quantized, scenes):
    side = affine("familiar", quantized.layers[-2].name, np.ones(64), np.zeros(64))
    score = replace(quantized.output, name="score", inputs=(side.name,))
    score = replace(score, weight=score.weight[:1], bias=score.bias[:1])
    for graph, half in (
        (spotter, False),
        (spotter, True),
        (replace(quantized, familiarity=(side, score)), False),
    ):
        found = logits(read_back(write_onnx(graph, half)), scenes[:4])
        np.testing.assert_allclose(found, logits(graph.in_float(), scenes[:4]), atol=0.1 if half else 0.02)


def test_a_deployed_copy_is_shown_alone_without_tensorflow(command, package, photo):
    deployed = shutil.copytree(package, "deployed", ignore=shutil.ignore_patterns("reference"))
    done = command("explain", deployed, photo, "--json")
    assert (done.returncode, done.stderr) == (0, "")
    result = json.loads(done.stdout)
    assert (result["path"], result["moved"]) == ("explanations/$leaf^$-deployed-gradcam.png", None)
    assert on_spot(result["sides"][0]["peak"])
    lone = edgeleaf.explain(package / "model.tflite", photo, samples=100)
    assert (lone.method, len(lone.sides)) == ("lime", 1)


def test_an_unsure_package_says_so_and_another_class_gets_its_own_file(tiny_package, capsys):
    black = Path("лист" * 30 + ".png")  # nearly as long as a name can be
    Image.new("RGB", (40, 30)).save(black)
    answer = edgeleaf.predict(tiny_package, black)[black]
    other = min(answer.probabilities, key=answer.probabilities.get)
    run_command(model=tiny_package / "model.tflite", photo=black, label=other, samples=100, json=False)
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["Unsure", "too", "dark"] in lines
    assert ["Probability", "of", other, f"{answer.probabilities[other]:.1%}"] in lines
    (path,) = Path("explanations").iterdir()
    assert path.name.endswith(f"-model-{other}-lime.png")


def test_mistakes_are_named(package, photo):
    Path("broken.jpg").write_bytes(b"\xff\xd8\xff")
    before = Path(photo).read_bytes()
    for options, message in [
        ({"method": "shap"}, "Unknown method"),
        ({"samples": 3}, "--samples must be"),
        ({"label": "rust"}, "no class 'rust'"),
        ({"out": photo}, "replaces only its own"),
        ({"out": f"{photo}/a.png"}, "Cannot write in"),
        ({"out": "a.jpg"}, "ends in .png"),
        ({"photo": "absent.jpg"}, "No photo at absent.jpg"),
        ({"photo": "broken.jpg"}, "Cannot read broken.jpg"),
        ({"model": package / "model.tflite", "method": "gradcam++"}, "use --method lime"),
    ]:
        with pytest.raises(InputError, match=message):
            edgeleaf.explain(**{"model": package, "photo": photo, **options})
    assert Path(photo).read_bytes() == before
    assert not Path("explanations").exists()
