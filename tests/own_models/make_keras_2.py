"""Writes the Keras 2 files among the cases. A script, so that nothing it defines helps to load them."""

import io
import sys
from pathlib import Path

import h5py
import keras_families as families
import numpy as np
import tensorflow as tf
import tf_keras as keras
from keras_families import backbone, classifier, teach
from model_cases import CASES, SIZE, edit_config, edit_member, keep_answers, swapped
from tf_keras import layers as L
from tf_keras.src.engine.base_layer import TensorFlowOpLayer

SHAPE = (*SIZE, 3)


def taught(folder, name, model, head=None):
    teach(model, head or model.layers[-1], CASES[name].lessons())
    keep_answers(folder, name, model(CASES[name].values(), training=False))
    return model


def teachable_machine(folder, name):
    features = keras.Sequential([backbone(keras, families.mobilenet_v2, SIZE), L.GlobalAveragePooling2D()])
    top = keras.Sequential([L.Dense(24, "relu", input_shape=(12,)), L.Dense(3, "softmax")])
    model = taught(folder, name, keras.Sequential([features, top]), top.layers[-1])
    model.compile("adam", keras.losses.CategoricalCrossentropy(reduction="auto"))
    model.save(folder / name)
    edit_config(folder / name, swapped('"depth_multiplier"', '"groups": 1, "depth_multiplier"'))


def caffe_resnet(folder, name):
    def caffe(x):
        return keras.applications.resnet50.preprocess_input(L.RandomFlip(name="flip")(x)) / 64

    taught(folder, name, classifier(keras, families.resnet, SHAPE, caffe)).save(folder / name)
    with h5py.File(folder / name, "r+") as file:
        file["model_weights/flip"].attrs["weight_names"] = [b"flip/StateVar:0"]
        file["model_weights/flip/flip/StateVar:0"] = np.arange(3)


def old_hdf5(folder, name):
    def halved(x):
        """What `x * 0.5` was before TensorFlow 2.4."""
        node = {"name": "half", "op": "Mul", "input": ["x", "y"], "attr": {"T": {"type": "DT_FLOAT"}}}
        return TensorFlowOpLayer(node, "half", {1: np.float32(0.5)})(L.RandomCrop(24, 28)(x))

    taught(folder, name, classifier(keras, families.plain, SHAPE, halved)).save(folder / "old.h5")
    path = (folder / "old.h5").rename(folder / name)
    edit_config(path, swapped('"Functional"', '"Model"'))
    edit_config(path, swapped('"GlorotUniform"', '"OwnInitializer"'))
    with h5py.File(path, "r+") as file:
        file.attrs["model_config"] = np.bytes_(file.attrs["model_config"])
        file.attrs["keras_version"] = file["model_weights"].attrs["keras_version"] = np.bytes_("2.2.4")


def old_zip(folder, name):
    def named_as_on_windows(data):
        with h5py.File(buffer := io.BytesIO(data), "r+") as file:
            for layer in list(file["layers"]):
                file.move(f"layers/{layer}", "_layer_checkpoint_dependencies\\" + layer.replace("d_1", "d_2"))
            del file["layers"]
        return buffer.getvalue()

    model = classifier(keras, families.plain, SHAPE, keras.applications.mobilenet_v2.preprocess_input)
    taught(folder, name, model).save(folder / name)
    edit_config(folder / name, swapped('"tf_keras.src.', '"keras.src.'))
    edit_member(folder / name, "model.weights.h5", named_as_on_windows)


class PruneLowMagnitude(L.Wrapper):
    """Saves what tensorflow-model-optimization's wrapper does."""

    def build(self, shape):
        super().build(shape)
        if hasattr(self.layer, "kernel"):
            self.mask = self.add_weight("mask", self.layer.kernel.shape, trainable=False)
            self.mask.assign(np.random.default_rng(0).random(self.mask.shape) < 0.7)
            self.add_weight("threshold", (), trainable=False)
        self.add_weight("pruning_step", (), tf.int64, trainable=False)

    @property
    def non_trainable_weights(self):
        return self.layer.non_trainable_weights + self._non_trainable_weights

    def call(self, inputs):
        if hasattr(self, "mask") and tf.executing_eagerly():
            self.layer.kernel.assign(self.layer.kernel * self.mask)
        return self.layer(inputs)

    def get_config(self):
        schedule = {"class_name": "ConstantSparsity", "config": {"target_sparsity": 0.3}}
        return {**super().get_config(), "pruning_schedule": schedule, "block_size": [1, 1]}


def pruned(folder, name):
    body = [L.Conv2D(16, 3, activation="relu"), L.BatchNormalization(), L.GlobalAveragePooling2D()]
    model = keras.Sequential([keras.Input(SHAPE), *map(PruneLowMagnitude, body), L.Dense(3, "softmax")])
    first = taught(folder, name, model).layers[0]
    first.layer.kernel.assign_add(1 - first.mask)  # as in a file saved between two maskings
    model.save(folder / name)


def saved_with_slots(folder, name):
    front = keras.Sequential([L.Resizing(*SIZE), L.Rescaling(1 / 255)])
    photo = keras.Input((None, None, 3), batch_size=32)
    model = taught(folder, name, keras.Model(photo, L.Dense(3, "softmax")(families.vgg(L, front(photo)))))
    model.compile(keras.optimizers.legacy.Adam(), "categorical_crossentropy")
    model.optimizer._create_all_weights(model.trainable_weights)
    model.save((folder / name).parent)


WRITERS = {
    "teachable.h5": teachable_machine,
    "resnet_caffe.hdf5": caffe_resnet,
    "hdf5_of_keras_2_2.keras": old_hdf5,
    "zip_of_keras_2_13.keras": old_zip,
    "pruned.h5": pruned,
    "vgg_with_slots/saved_model.pb": saved_with_slots,
}

if __name__ == "__main__":
    for name, write in WRITERS.items():
        write(Path(sys.argv[1]), name)
