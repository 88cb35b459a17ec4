"""The baselines that keras.applications builds, taking 0-255 RGB like every other model."""

import contextlib
import sys
from typing import Any

import keras
from keras import layers

from edgeleaf.models.backbones.pretrained import normalise
from edgeleaf_runtime.errors import EdgeleafError

WEIGHTS: str | None = "imagenet"


def _centred(x: Any) -> Any:
    return layers.Rescaling(1 / 127.5, -1.0, name="normalise")(x)


def _less_mean(x: Any) -> Any:
    return layers.Rescaling(1.0, [-123.68, -116.779, -103.939], name="normalise")(x)


# How each was fed in training. EfficientNetV2 scales its own input.
SCALING = {
    "DenseNet169": normalise,
    "InceptionV3": _centred,
    "InceptionResNetV2": _centred,
    "NASNetLarge": _centred,
    "ResNet152V2": _centred,
    "VGG19": _less_mean,
}


def application(function: str, photo: Any) -> Any:
    """The model from `photo` to pooled features."""
    scaling = SCALING.get(function)
    try:
        with contextlib.redirect_stdout(sys.stderr):  # the download's progress bar
            model = getattr(keras.applications, function)(
                include_top=False,
                weights=WEIGHTS,
                input_tensor=scaling(photo) if scaling else photo,
                input_shape=photo.shape[1:],
                pooling="avg",
            )
    except Exception as error:  # Keras reports a failed download as a bare Exception
        if "URL fetch failure" not in str(error):
            raise
        raise EdgeleafError(
            f"Cannot download the pretrained weights of {function} from storage.googleapis.com. "
            "Connect to the internet and try again: they are needed only once."
        ) from error
    model = keras.Model(photo, model.output)  # or its input is a list
    if scaling is _less_mean:  # these weights expect BGR
        first = next(layer for layer in model.layers if layer.weights)
        first.kernel.assign(first.get_weights()[0][:, :, ::-1])
    return model if all(map(_is_built_in, model.layers)) else _with_built_in_layers(model)


def _is_built_in(layer: Any) -> bool:
    return hasattr(layers, type(layer).__name__)


def _with_built_in_layers(model: Any) -> Any:
    """Inception-ResNet adds its scaled branches in a layer of its own."""

    def call(layer: Any, inputs: Any, **options: Any) -> Any:
        if _is_built_in(layer):
            return layer(inputs, **options)
        return layers.Add()([inputs[0], layers.Rescaling(layer.scale)(inputs[1])])

    copy = keras.models.clone_model(model, call_function=call)
    for layer in model.layers:
        if layer.weights:
            copy.get_layer(layer.name).set_weights(layer.get_weights())
    return copy
