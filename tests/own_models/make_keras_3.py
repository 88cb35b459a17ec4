"""Writes the Keras 3 files among the cases."""

import keras
import keras_families as families
from keras import layers as L
from keras_families import backbone, classifier, teach
from model_cases import CASES, SIZE, edit_config, keep_answers, swapped


def augmented_efficientnet():
    augmentation = keras.Sequential([L.RandomFlip(), L.RandomRotation(0.2), L.RandomContrast(0.2)])
    base = backbone(keras, families.efficientnet, SIZE)
    top = [L.GlobalAveragePooling2D(), L.Dropout(0.2), L.Dense(3, activation="softmax")]
    return keras.Sequential([keras.Input((*SIZE, 3), batch_size=32), augmentation, base, *top])


def partly_frozen_mobilenet():
    def normalized(L, x):
        return families.mobilenet_v3(L, L.Normalization(name="statistics")(x[..., ::-1] / 255.0))

    base = backbone(keras, normalized, SIZE)
    for layer in base.layers[:6]:
        layer.trainable = False
    return classifier(keras, lambda L, x: L.GlobalAveragePooling2D()(base(x, training=False)), (*SIZE, 3))


def caffe(x):
    return L.Rescaling(1 / 64)(keras.applications.resnet50.preprocess_input(x))


MODELS = {
    "densenet.keras": lambda: classifier(keras, families.densenet, (40, 28, 3), L.Rescaling(1 / 127.5, -1)),
    "efficientnet_nested_float16.keras": augmented_efficientnet,
    "inception_open_logits.keras": lambda: classifier(
        keras, families.inception, (None, None, 3), activation=None
    ),
    "grey_sigmoid_resizing.keras": lambda: classifier(
        keras, families.plain, (64, 64, 1), L.Resizing(*SIZE), classes=1, activation="sigmoid"
    ),
    "resnet_caffe.keras": lambda: classifier(keras, families.resnet, (*SIZE, 3), caffe),
    "mobilenet_v3_nested.h5": partly_frozen_mobilenet,
    "exported": lambda: classifier(keras, families.plain, (*SIZE, 3)),
}


def write(folder, name):
    case, model = CASES[name], MODELS[name]()
    teach(model, model.layers[-1], case.lessons(), case.classes)
    keep_answers(folder, name, model(case.values(), training=False), "logits" in name)
    if "float16" in name:
        keras.config.set_dtype_policy("mixed_float16")
        try:
            weights, model = model.get_weights(), MODELS[name]()
        finally:
            keras.config.set_dtype_policy("float32")
        model.set_weights(weights)
    if name == "exported":
        model.export(folder / name, verbose=False)
    else:
        model.save(folder / name)
    if "efficientnet" in name:  # an argument that early Keras 3 wrote, and today's refuses
        edit_config(folder / name, swapped('"fill_mode"', '"value_range": [0, 255], "fill_mode"'))
