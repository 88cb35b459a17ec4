"""Files that edgeleaf cannot take each get their own explanation, and none can run code or reach a file."""

import io
import json
import pickle
import shutil
import zipfile
from pathlib import Path

import h5py
import keras
import make_onnx
import numpy as np
import onnx
import pytest
import safetensors.numpy
import tensorflow as tf
from keras import layers as L
from keras_families import classifier, plain
from model_cases import edit_config, edit_member, swapped
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from edgeleaf_export.frontends.files import check_file, kinds, load_network
from edgeleaf_runtime import InputError

SHAPE = (16, 16, 3)
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"


def refused(path, message, by=check_file):
    with pytest.raises(InputError, match=message) as caught:
        by(Path(path))
    assert len(str(caught.value)) < 700 and "\x1b" not in str(caught.value)


def zipped(*names):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "")
    return buffer.getvalue()


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("originals"), classifier(keras, plain, SHAPE)
    model.save(folder / "model.keras")
    model.save(folder / "model.h5")
    model.save_weights(folder / "model.weights.h5")
    net, scores = make_onnx.small()
    onnx.save(net.model(scores), folder / "model.onnx")
    onnx.save(
        net.model(scores),
        folder / "split.onnx",
        save_as_external_data=True,
        location="data",
        size_threshold=0,
    )
    saved(folder / "saved", lambda x: x)
    return folder


@pytest.fixture
def folder(originals, tmp_path):
    return Path(shutil.copytree(originals, tmp_path / "models"))


def saved(path, extra):
    module = tf.Module()
    module.kernel = tf.Variable(np.eye(3, dtype=np.float32) / 50)
    function = tf.function(lambda x: extra(tf.reduce_mean(x, (1, 2)) @ module.kernel), autograph=False)
    tf.saved_model.save(module, path, function.get_concrete_function(tf.TensorSpec([None, *SHAPE])))
    return path


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.h5", b"", "is empty"),
        ("model.h5", POINTER, "Git LFS pointer.*git lfs pull"),
        ("model.h5", b"\n<!DOCTYPE html><html>", "web page"),
        ("model.tflite", b"\x1c\0\0\0TFL3\0\0", "TFLite file"),
        ("model.pt", zipped("model/data.pkl", "model/version"), r"(?s)PyTorch file.*torch\.onnx\.export\("),
        ("model.pth", pickle.dumps(0x1950A86A20F9469CFC6C, 2), r"(?s)PyTorch file.*torch\.onnx\.export\("),
        ("model.safetensors", safetensors.numpy.save({"a": np.ones(2)}), r"(?s)safetensors.*torch\.onnx"),
        ("model.json", b'{"modelTopology": {}}', "TensorFlow.js"),
        ("converted.zip", zipped("keras_model.h5", "labels.txt"), "Unzip it and give keras_model.h5"),
        ("model.npz", zipped("a.npy"), "only weights"),
        ("model.ckpt.index", b"\0\0\1", "only weights"),
        ("frozen.pb", b"\n\x20\n\x05input", "bare TensorFlow graph"),
        ("model.onnx", b"leaf,rust\n", "not a model"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_other_kind_of_file_is_explained(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    refused(tmp_path / name, message)


def test_anything_empty_is_called_empty(folder):
    h5py.File(folder / "nothing.h5", "w").close()
    (folder / "nothing.keras").write_bytes(zipped())
    (folder / "blank.onnx").write_text("\n")
    (folder / "nothing").mkdir()
    (folder / "saved/variables/variables.index").write_bytes(b"")
    for name in "nothing.h5", "nothing.keras", "blank.onnx", "nothing", "saved":
        refused(folder / name, " is empty")


def test_a_path_that_is_no_model(folder):
    refused(folder / "absent.h5", "does not exist")
    refused(folder, "is a folder.*model.keras")
    refused(folder / "model.weights.h5", "only weights.*load_weights")
    (folder / "saved/variables/variables.index").write_bytes(POINTER)
    refused(folder / "saved", "Git LFS")
    shutil.rmtree(folder / "saved/variables")
    refused(folder / "saved", "lacks its weights", load_network)


@pytest.mark.parametrize("name", ["model.keras", "model.h5", "model.onnx", "saved/saved_model.pb"])
def test_a_truncated_file_is_called_so(folder, name):
    whole = (folder / name).read_bytes()
    for share in np.random.default_rng(0).uniform(0.02, 0.98, 5):
        (folder / name).write_bytes(whole[: int(share * len(whole))])
        refused(folder / name, "cut short", load_network)


def test_a_model_past_the_limit_is_refused_unread(folder, monkeypatch):
    with h5py.File(folder / "model.h5", "r+") as file:
        file.create_dataset("vast", (10**6, 10**6), "f4", chunks=(1, 64))
    refused(folder / "model.h5", "4,000.0 GB, and the limit is 2 GB")
    monkeypatch.setattr(kinds, "MAX_BYTES", 500)
    for name in ("model.keras", "model.onnx", "saved"):
        refused(folder / name, "the limit is")


def test_a_quantized_model_is_explained(folder):
    model = classifier(keras, plain, SHAPE)
    model.quantize("int8")
    model.save(folder / "int8.keras")
    edit_config(folder / "model.h5", swapped('"Conv2D"', '"QuantizeWrapperV2"'))
    for op in ("QuantizeLinear", "QLinearConv"):
        net, scores = make_onnx.small()
        onnx.save(net.model(net(op, scores)), folder / f"{op}.onnx")
    for name in ("int8.keras", "model.h5", "QuantizeLinear.onnx", "QLinearConv.onnx"):
        refused(folder / name, "already quantized")
    refused(
        saved(folder / "aware", tf.quantization.fake_quant_with_min_max_args),
        "already quantized",
        load_network,
    )


def test_a_keras_model_that_is_no_classifier_of_one_photo(tmp_path):
    photo, other = keras.Input(SHAPE, name="leaf"), keras.Input((3,), name="weather")
    scores = L.GlobalAveragePooling2D(name="disease")(photo)
    models = {
        r"2 inputs \(leaf, weather\)": ([photo, other], L.Add()([scores, other])),
        r"2 outputs \(disease, severity\)": (photo, [scores, L.Dense(1, name="severity")(scores)]),
        "segmenter": (photo, L.Conv2D(2, 1)(photo)),
        "not a batch of photos": (other, L.Dense(2)(other)),
    }
    for message, ends in models.items():
        keras.Model(*ends).save(tmp_path / "model.keras")
        refused(tmp_path / "model.keras", message, load_network)


def test_other_models_that_are_no_classifiers(tmp_path):
    net, scores = make_onnx.small()
    models = {
        "2 outputs": net.model(scores, net("Relu", scores)),
        "detector": net.model(scores, shape=(1, 84, 8400)),
    }
    for message, proto in models.items():
        onnx.save(proto, tmp_path / "model.onnx")
        refused(tmp_path / "model.onnx", message)
    refused(saved(tmp_path / "two", lambda x: (x, -x)), "2 outputs", load_network)


def test_a_model_that_diverged_is_called_so(tmp_path):
    net, scores = make_onnx.small()
    onnx.save(net.model(net("Add", scores, np.full(3, np.nan))), tmp_path / "model.onnx")
    refused(tmp_path / "model.onnx", "NaN", load_network)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_pickle_is_never_opened(tmp_path):
    (tmp_path / "model.h5").write_bytes(pickle.dumps(Touch(tmp_path / "marker")))
    refused(tmp_path / "model.h5", "is a pickle", load_network)
    assert not (tmp_path / "marker").exists()


@pytest.mark.parametrize(
    ("name", "version"), [("model.keras", None), ("model.h5", "3.3.3"), ("model.h5", "2.4.0")]
)
def test_a_lambda_is_named_and_never_run(tmp_path, name, version):
    marker = tmp_path / "marker"
    front = L.Lambda(
        lambda x, marker: Path(marker).touch() or x, arguments={"marker": str(marker)}, name="mine"
    )
    classifier(keras, plain, SHAPE, front).save(tmp_path / name)
    marker.unlink()
    if version:
        with h5py.File(tmp_path / name, "r+") as file:
            file.attrs["keras_version"] = version
    refused(tmp_path / name, "Layer mine is a Lambda.*Rescaling.*model.export", load_network)
    assert not marker.exists()


@pytest.mark.parametrize("name", ["model.keras", "model.h5"])
@pytest.mark.parametrize(
    ("layer", "message"),
    [
        ({"class_name": "Custom>Attend\x1b[2J"}, "the class Attend"),
        ({"class_name": "KerasLayer"}, "the class KerasLayer"),
        ({"class_name": "TFSMLayer", "module": "keras.layers"}, "the class TFSMLayer"),
        ({"class_name": "TorchModuleWrapper", "module": "keras.layers"}, "the class TorchModuleWrapper"),
        ({"class_name": "Dense", "module": "leaves_own_module"}, "a custom class named Dense"),
        ({"class_name": "TFOpLambda", "function": "io.write_file"}, "tf.io.write_file"),
        ({"class_name": "TensorFlowOpLayer", "node_def": {"op": "ReadFile"}}, "op ReadFile"),
        (
            {"class_name": "Dense", "activation": {"class_name": "function", "config": "open"}},
            "activation open",
        ),
        ({"class_name": "Dense", "activation": {"class_name": "__lambda__", "config": {}}}, "__lambda__"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_config_names_nothing_but_standard_layers(folder, monkeypatch, name, layer, message):
    (folder / "leaves_own_module.py").write_text(f"open({str(folder / 'marker')!r}, 'w').close()")
    monkeypatch.syspath_prepend(folder)

    def change(text):
        config = json.loads(text)
        config["config"]["layers"][1] |= {**layer, "config": {**layer, "name": "mine"}}
        del config["config"]["layers"][1]["config"]["class_name"]
        return json.dumps(config)

    edit_config(folder / name, change)
    refused(folder / name, f"Layer mine uses .*{message}", load_network)
    assert not (folder / "marker").exists()


def link(file, other):
    file["extra"] = h5py.ExternalLink(str(other), "/")


def store(file, other):
    file.create_dataset("extra", (4,), "u1", external=[(str(other), 0, 4)])


def virtual(file, other):
    layout = h5py.VirtualLayout((4,), "u1")
    layout[:] = h5py.VirtualSource(str(other), "values", (4,))
    file.create_virtual_dataset("extra", layout)


@pytest.mark.parametrize("point", [link, store, virtual])
def test_hdf5_cannot_point_at_other_files(folder, point):
    def change(data):
        with h5py.File(buffer := io.BytesIO(data), "r+") as file:
            point(file, folder / "model.weights.h5")
        return buffer.getvalue()

    (folder / "model.h5").write_bytes(change((folder / "model.h5").read_bytes()))
    edit_member(folder / "model.keras", "model.weights.h5", change)
    for name in ("model.h5", "model.keras"):
        refused(folder / name, "links to other data for extra")


@pytest.mark.parametrize("op", ["WriteFile", "ReadFile", "EagerPyFunc"])
def test_a_saved_model_only_computes(tmp_path, op):
    marker = tmp_path / "marker"
    effects = {
        "WriteFile": lambda: tf.io.write_file(str(marker), ""),
        "ReadFile": lambda: tf.io.read_file(str(marker)),
        "EagerPyFunc": lambda: tf.py_function(marker.touch, [], []),
    }
    path = saved(tmp_path / "saved", lambda x: (effects[op](), x)[1])
    refused(path, f"uses the TensorFlow op {op}", load_network)
    assert not marker.exists()


def test_a_saved_model_restores_from_its_own_folder_whatever_it_asks_for(folder):
    proto = SavedModel.FromString((folder / "saved/saved_model.pb").read_bytes())
    for function in proto.meta_graphs[0].graph_def.library.function:
        for node in [node for node in function.node_def if node.op == "RestoreV2"]:
            path = function.node_def.add(name="elsewhere", op="Const")
            path.attr["dtype"].type = tf.string.as_datatype_enum
            path.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(str(folder / "absent")))
            node.input[0] = "elsewhere:output:0"
    (folder / "saved/saved_model.pb").write_bytes(proto.SerializeToString())
    assert load_network(folder / "saved").graph.output.weight.max() == pytest.approx(1 / 50)


@pytest.mark.parametrize("way", ["up", "absolute", "link", "linked folder"])
def test_onnx_weights_cannot_be_outside_the_model_s_folder(folder, way):
    outside = (folder / "data").rename(folder.parent / "data")
    (folder / "link").symlink_to(outside)
    (folder / "parent").symlink_to(folder.parent)
    location = {"up": "../data", "absolute": str(outside), "link": "link", "linked folder": "parent/data"}[
        way
    ]
    proto = onnx.load(folder / "split.onnx", load_external_data=False)
    for weight in proto.graph.initializer:
        next(entry for entry in weight.external_data if entry.key == "location").value = location
    (folder / "split.onnx").write_bytes(proto.SerializeToString())
    refused(folder / "split.onnx", "outside its folder")


def test_onnx_weights_that_are_short_a_pointer_or_missing(folder):
    for content, message in ((b"\0" * 40, "ends before its weights"), (POINTER, "Git LFS")):
        (folder / "data").write_bytes(content)
        refused(folder / "split.onnx", message)
    (folder / "data").unlink()
    refused(folder / "split.onnx", "keeps its weights in data, which is missing")
