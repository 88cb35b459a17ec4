"""Every kind of file that users bring, from the file to the gate."""

import functools
import os
import re
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import keras
import make_keras_3
import make_onnx
import numpy as np
import onnx
import pytest
from keras_families import classifier, plain
from model_cases import CASES, ONNX, answers_file, edit_config, swapped
from onnx import TensorProto, numpy_helper
from PIL import Image

from edgeleaf_export import GraphTeacher, Source, export_model
from edgeleaf_export.data.data_set import DataSet
from edgeleaf_export.data.views import Sample
from edgeleaf_export.execution.runners import logits, on_engine
from edgeleaf_export.frontends import files
from edgeleaf_export.frontends.files import load_network
from edgeleaf_export.passes.scaling import with_scaling
from edgeleaf_export.passes.simplify import simplify
from edgeleaf_export.search.options import Options
from edgeleaf_export.targets.writers import WRITERS
from edgeleaf_export.validation.gate import FAILED
from edgeleaf_export.validation.statistics import softmax
from edgeleaf_runtime import EdgeleafError, InputError
from edgeleaf_runtime.photo import prepare

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Gives a case's path, and writes it when first asked."""
    folder = tmp_path_factory.mktemp("models")

    def path(name):
        if answers_file(folder, name).exists():
            pass
        elif maker := next((each for each in (make_keras_3, make_onnx) if name in each.MODELS), None):
            maker.write(folder, name)
        else:
            environment = {**os.environ, "PYTHONPATH": str(HERE.parent)}
            subprocess.run([sys.executable, HERE / "make_keras_2.py", folder], env=environment, check=True)
        return folder / name

    path.answers = lambda name: np.load(answers_file(folder, name))
    return path


@pytest.fixture(scope="module", params=CASES)
def opened(request, written):
    case, path = CASES[request.param], written(request.param)
    network = load_network(path, case.size if case.open_size else None)
    reference = with_scaling(network.graph, np.full(3, case.scale), np.full(3, case.shift))
    return case, network, reference, written.answers(request.param)


def test_the_reference_and_the_float_export_match_the_source_on_each_engine(opened):
    case, network, reference, expected = opened
    assert (network.kind, network.grey, network.channels_first) == (case.kind, case.grey, case.kind == ONNX)
    assert (reference.height, reference.width) == case.size
    assert expected.max(axis=1).min() < 0.9995, "a saturated model would prove little"
    for graph in (reference, simplify(reference)):
        for engine, write in WRITERS.items():
            answers = np.exp(on_engine(engine, write(graph, False))(case.photos()))
            np.testing.assert_allclose(answers, expected, rtol=0, atol=1e-4, err_msg=engine)


def test_the_int8_export_passes_the_gate(opened):
    case, _, reference, _ = opened
    samples = [
        Sample(functools.partial(prepare, Image.fromarray(photo)), index % case.classes, str(index))
        for index, photo in enumerate(case.photos(36, seed=3))
    ]
    source = Source(GraphTeacher(reference, ("a", "b", "c")[: case.classes]), "own", "", "")
    done = export_model(source, DataSet(samples[:24], samples[24:]), Options(prune="off"))
    assert done.report.verdict != FAILED
    assert len(done.report.engines) == 3 and any(layer.int8 for layer in done.graph.layers)


def same_answers(path, written, name):
    case = CASES[name]
    graph = with_scaling(load_network(path).graph, np.full(3, case.scale), np.full(3, case.shift))
    np.testing.assert_allclose(softmax(logits(graph, case.photos())), written.answers(name), atol=1e-4)


def test_a_file_is_known_by_its_content_and_left_as_it_was(written, tmp_path, capfd):
    path = Path(shutil.copy(written("pruned.h5"), tmp_path / "模型 (1).bin"))
    before = path.read_bytes()
    capfd.readouterr()
    same_answers(path, written, "pruned.h5")
    assert capfd.readouterr() == ("", "")
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def test_an_unzipped_keras_file_opens(written, tmp_path):
    with zipfile.ZipFile(written("grey_sigmoid_resizing.keras")) as archive:
        archive.extractall(tmp_path)
    same_answers(tmp_path, written, "grey_sigmoid_resizing.keras")


def test_early_keras_3_listed_a_nested_model_s_one_output(written, tmp_path):
    name = "efficientnet_nested_float16.keras"
    path = shutil.copy(written(name), tmp_path)
    edit_config(path, lambda text: re.sub(r'("output_layers": )(\[[^][]*\])', r"\1[\2]", text))
    same_answers(Path(path), written, name)


def test_a_lambda_that_only_names_keras_s_own_preprocessing_opens(tmp_path):
    front = keras.layers.Lambda(keras.applications.mobilenet_v2.preprocess_input)
    model, photos = classifier(keras, plain, (32, 32, 3), front), CASES["exported"].photos()
    model.save(tmp_path / "model.keras")
    edit_config(tmp_path / "model.keras", swapped('"softmax"', '"softmax_v2"'))  # as tf.nn.softmax is saved
    answers = softmax(logits(load_network(tmp_path / "model.keras").graph, photos))
    np.testing.assert_allclose(answers, model(photos.astype(np.float32)), atol=1e-4)


def test_a_model_that_takes_bytes_and_is_told_to_drop_out_opens_without_the_dropout(tmp_path):
    photo, photos = keras.Input((32, 32, 3), dtype="uint8"), CASES["exported"].photos()
    features = plain(keras.layers, keras.ops.cast(photo, "float32") / 255)
    head = keras.layers.Dense(3, activation="softmax")
    keras.Model(photo, head(keras.layers.Dropout(0.5)(features, training=True))).save(tmp_path / "model.h5")
    answers = softmax(logits(load_network(tmp_path / "model.h5").graph, photos))
    np.testing.assert_allclose(answers, keras.Model(photo, head(features))(photos), atol=1e-4)


@pytest.mark.parametrize("name", ["inception_open_logits.keras", "mobilenet_v3_17_open.onnx"])
def test_an_open_size_is_asked_for(written, name):
    with pytest.raises(InputError, match="--size"):
        load_network(written(name))


@pytest.mark.parametrize(
    ("name", "size", "message"),
    [
        ("resnet_11.onnx", (32, 32), "28x36"),
        ("mobilenet_v3_17_open.onnx", (5000, 5000), "limit is 4096"),
    ],
)
def test_a_size_that_cannot_be_used_is_refused(written, name, size, message):
    with pytest.raises(InputError, match=message):
        load_network(written(name), size)


@pytest.mark.parametrize(("opset", "batch", "half"), [(9, 1, False), (13, 32, False), (17, 1, True)])
def test_old_opsets_fixed_batches_and_half_precision_open(tmp_path, opset, batch, half):
    net, scores = make_onnx.small(opset, (batch, 3, 32, 32), gain=0.01)
    proto, photos = net.model(scores), CASES["exported"].photos(32)[:batch]
    expected = softmax(make_onnx.run(proto, photos.astype(np.float32)))
    if half:
        for weight in proto.graph.initializer:
            weight.CopyFrom(
                numpy_helper.from_array(numpy_helper.to_array(weight).astype(np.float16), weight.name)
            )
        for value in (*proto.graph.input, *proto.graph.output):
            value.type.tensor_type.elem_type = TensorProto.FLOAT16
    onnx.save(proto, tmp_path / "model.onnx")
    answers = softmax(logits(load_network(tmp_path / "model.onnx").graph, photos))
    np.testing.assert_allclose(answers, expected, atol=2e-3 if half else 1e-4)


@pytest.mark.parametrize("gain", [0.01, 1, 1000])
def test_the_proof_passes_a_true_graph_and_stops_a_wrong_one_however_saturated(tmp_path, monkeypatch, gain):
    net, scores = make_onnx.small(gain=gain)
    onnx.save(net.model(net("Softmax", scores)), tmp_path / "model.onnx")
    graph, import_onnx = load_network(tmp_path / "model.onnx").graph, files.import_onnx
    wrong = graph.replacing(
        {graph.output.name: replace(graph.output, weight=np.roll(graph.output.weight, 1, 0))}
    )
    monkeypatch.setattr(files, "import_onnx", lambda *given: replace(import_onnx(*given), graph=wrong))
    with pytest.raises(EdgeleafError, match="differs from the source model"):
        load_network(tmp_path / "model.onnx")


def test_tensorflow_is_not_imported_for_onnx_or_for_a_check(written):
    script = (
        "import sys, pathlib; from edgeleaf_export.frontends import files;"
        "files.load_network(pathlib.Path(sys.argv[1])); files.check_file(pathlib.Path(sys.argv[2]));"
        "sys.exit('tensorflow' in sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", script, written("densenet_13_external.onnx"), written("densenet.keras")],
        check=True,
    )
