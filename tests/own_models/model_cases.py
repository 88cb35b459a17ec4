"""Each kind of file that users bring, and what edgeleaf should find in it."""

import json
import zipfile
from dataclasses import dataclass

import h5py
import numpy as np
import scipy.special
from keras_families import photos_of

SIZE = (32, 32)
LUMA = np.float32([[0.299], [0.587], [0.114]])


@dataclass(frozen=True)
class Case:
    kind: str
    scale: float = 1.0  # the model takes pixel * scale + shift
    shift: float = 0.0
    size: tuple[int, int] = SIZE
    open_size: bool = False
    grey: bool = False
    classes: int = 3

    def photos(self, count=6, seed=1):
        return photos_of(count, self.size, seed, self.classes)

    def values(self, count=6, seed=1):
        photos = self.photos(count, seed).astype(np.float32)
        return (photos @ LUMA if self.grey else photos) * np.float32(self.scale) + np.float32(self.shift)

    def lessons(self):
        return self.values(48, seed=2)


KERAS_3, KERAS_2, SAVED, ONNX = "Keras 3 model", "Keras 2 model", "TensorFlow SavedModel", "ONNX model"
CASES = {
    "densenet.keras": Case(KERAS_3, size=(40, 28)),
    "efficientnet_nested_float16.keras": Case(KERAS_3),
    "inception_open_logits.keras": Case(KERAS_3, 1 / 255, size=(24, 36), open_size=True),
    "grey_sigmoid_resizing.keras": Case(KERAS_3, 1 / 255, size=(64, 64), grey=True, classes=2),
    "resnet_caffe.keras": Case(KERAS_3),
    "mobilenet_v3_nested.h5": Case(KERAS_3),
    "exported": Case(SAVED, 1 / 255),
    "teachable.h5": Case(KERAS_2, 1 / 127.5, -1),
    "resnet_caffe.hdf5": Case(KERAS_2),
    "hdf5_of_keras_2_2.keras": Case(KERAS_2, 1 / 255),
    "zip_of_keras_2_13.keras": Case(KERAS_2),
    "pruned.h5": Case(KERAS_2, 1 / 255),
    "vgg_with_slots/saved_model.pb": Case(SAVED),
    "resnet_11.onnx": Case(ONNX, 1 / 58, -2, size=(28, 36)),
    "densenet_13_external.onnx": Case(ONNX, 1 / 255),
    "mobilenet_v3_17_open.onnx": Case(ONNX, 1 / 58, -2, open_size=True),
}


def answers_file(folder, name):
    return folder / f"{name.partition('/')[0]}.answers.npy"


def keep_answers(folder, name, outputs, logits=False):
    """What the model's own framework says of the case's photos, as probabilities."""
    outputs = scipy.special.softmax(outputs, axis=1) if logits else np.asarray(outputs)
    np.save(
        answers_file(folder, name), np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs
    )


def edit_config(path, change):
    """Rewrite the text that describes a Keras file's layers."""
    if h5py.is_hdf5(path):
        with h5py.File(path, "r+") as file:
            file.attrs["model_config"] = change(file.attrs["model_config"])
    else:
        edit_member(path, "config.json", lambda data: change(json.dumps(json.loads(data))))


def edit_member(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, change(data) if name == member else data)


def swapped(old, new):
    def change(text):
        assert old in text
        return text.replace(old, new)

    return change
