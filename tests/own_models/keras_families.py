"""A tiny version of each family of network, for `L`, the layers of Keras 2 or Keras 3."""

import numpy as np

from tiny import LABELS, leaf


def photos_of(count, size, seed, classes=3):
    """uint8 photos of the classes in turn. `size` is their height and width."""
    leaves = (leaf(LABELS[::-1][index % classes], seed * 1000 + index) for index in range(count))
    return np.stack([np.asarray(each.resize(size[::-1])) for each in leaves])


def fitted(features, classes):
    """The kernel and bias of a classifier that knows `photos_of`'s classes from their features."""
    features = np.asarray(features, np.float64)
    targets = 8 * np.eye(classes)[np.arange(len(features)) % classes]
    targets = targets[:, 1:] - 4 if classes == 2 else targets
    centred = features - features.mean(0)
    gram = centred @ centred.T
    kernel = centred.T @ np.linalg.solve(gram + 0.02 * np.trace(gram) * np.eye(len(gram)), targets)
    kernel *= targets.std() / (centred @ kernel).std()
    bias = targets.mean(0) - features.mean(0) @ kernel
    return kernel.astype(np.float32), bias.astype(np.float32)


def teach(model, head, inputs, classes=3):
    """Seeded weights and batch statistics, and a fitted `head`."""
    random, seen = np.random.default_rng(0), []
    for weight in model.weights:
        name, shape = weight.name.split("/")[-1], tuple(weight.shape)
        if name.startswith(("moving", "gamma", "beta", "bias")):
            weight.assign(random.uniform(-0.2, 0.2, shape) + name.startswith(("gamma", "moving_var")))
        elif "kernel" in name:
            fan_in = np.prod(shape[:2] if shape[-1] == 1 and len(shape) == 4 else shape[:-1])
            weight.assign(random.normal(0, (1.5 / fan_in) ** 0.5, shape))
    call = head.call
    head.call = lambda inputs, **_: seen.append(inputs) or call(inputs)
    model(inputs, training=False)
    head.call = call
    for weight, value in zip(head.weights, fitted(seen[-1], classes), strict=True):
        weight.assign(value)
    return model


def unit(L, x, filters, kernel=1, strides=1, activation="relu"):
    x = L.BatchNormalization()(L.Conv2D(filters, kernel, strides=strides, padding="same", use_bias=False)(x))
    return L.Activation(activation)(x) if activation else x


def plain(L, x):
    x = L.MaxPooling2D()(L.Conv2D(8, 3, activation="relu")(x))
    return L.GlobalAveragePooling2D()(L.Conv2D(16, 3, activation="relu")(x))


def vgg(L, x):
    for filters in (8, 12):
        x = L.MaxPooling2D()(L.Conv2D(filters, 3, padding="same", activation="relu")(x))
    return L.Dropout(0.5)(L.Dense(24, activation="relu")(L.Flatten()(x)))


def densenet(L, x):
    x = L.MaxPooling2D(3, 2)(L.ZeroPadding2D(1)(unit(L, x, 8, 3, 2)))
    for _ in range(2):
        x = L.Concatenate()([x, L.Conv2D(8, 3, padding="same")(L.ReLU()(L.BatchNormalization()(x)))])
    x = L.AveragePooling2D(2)(L.Conv2D(16, 1)(L.ReLU()(L.BatchNormalization()(x))))
    return L.GlobalAveragePooling2D()(x)


def resnet(L, x):
    x = unit(L, x, 8, 3, 2)
    branch = unit(L, unit(L, x, 16, 3, 2), 16, 3, activation=None)
    return L.GlobalAveragePooling2D()(L.ReLU()(L.Add()([unit(L, x, 16, 1, 2, None), branch])))


def inception(L, x):
    x = unit(L, x, 8, 3, 2)
    pooled = unit(L, L.AveragePooling2D(3, 1, padding="same")(x), 8)
    return L.GlobalAveragePooling2D()(L.Concatenate()([unit(L, unit(L, x, 8, (1, 7)), 8, (7, 1)), pooled]))


def _inverted(L, x, activate, gate=None):
    x = activate(unit(L, x, 12, 3, 2, None))
    wide = L.DepthwiseConv2D(3, padding="same", use_bias=False)(activate(unit(L, x, 24, activation=None)))
    wide = activate(L.BatchNormalization()(wide))
    if gate:
        squeezed = L.Reshape((1, 1, 24))(L.GlobalAveragePooling2D()(wide))
        wide = L.Multiply()([wide, gate(L.Conv2D(24, 1)(L.Conv2D(8, 1, activation="relu")(squeezed)))])
    return L.Add()([x, unit(L, wide, 12, activation=None)])


def mobilenet_v2(L, x):
    return _inverted(L, x, lambda x: L.ReLU(6.0)(x))


def mobilenet_v3(L, x):
    def hard_sigmoid(x):
        return L.ReLU(6.0)(x + 3.0) * (1 / 6)

    return _inverted(L, x, lambda x: L.Multiply()([x, hard_sigmoid(x)]), hard_sigmoid)


def efficientnet(L, x):
    x = L.Normalization(name="statistics")(L.Rescaling(1 / 255)(x))
    return _inverted(L, x, lambda x: L.Activation("swish")(x), lambda x: L.Activation("sigmoid")(x))


def backbone(keras, family, size):
    photo = keras.Input((*size, 3))
    model = keras.Model(photo, family(keras.layers, photo))
    for layer in model.layers:
        if layer.name == "statistics":
            layer.set_weights([np.float32([0.48, 0.45, 0.4]), np.float32([0.05, 0.06, 0.07]), np.array(0)])
            layer.finalize_state()
    return model


def classifier(keras, family, shape, front=lambda x: x, classes=3, activation="softmax"):
    photo = keras.Input(shape)
    features = family(keras.layers, front(photo))
    return keras.Model(photo, keras.layers.Dense(classes, activation=activation)(features))
