"""DINOv2 (Oquab et al. 2023), a vision transformer, from Keras's standard layers alone."""

from typing import Any

import cv2
import numpy as np
from keras import layers

from edgeleaf.models.backbones.pretrained import Pretrained, with_weights

HEAD_WIDTH = 64
PATCH_MAP = "patch_map"  # the layer that gives the last patch tokens, laid out as the photo is


def dinov2(x: Any, weights: Pretrained) -> Any:
    """Gives the class token beside the mean of the patch tokens."""
    kernel, bias = (
        weights.tensor(f"embeddings.patch_embeddings.projection.{key}") for key in ("weight", "bias")
    )
    width, _, patch, _ = kernel.shape
    embed = layers.Conv2D(width, patch, patch)
    x = with_weights(embed, weights.normalise(x), [kernel.transpose(2, 3, 1, 0), bias])
    rows, columns = x.shape[1:3]
    x = _with_positions(x, weights)
    number = 0
    while weights.has(f"encoder.layer.{number}.norm1"):
        x = _block(x, weights, f"encoder.layer.{number}")
        number += 1
    x = layers.Reshape((-1, 1, width))(_norm(x, weights, "layernorm"))
    class_token = layers.Flatten()(layers.Cropping2D(((0, rows * columns), (0, 0)))(x))
    patches = layers.Reshape((rows, columns, width), name=PATCH_MAP)(layers.Cropping2D(((1, 0), (0, 0)))(x))
    return layers.Concatenate(name="features")([class_token, layers.GlobalAveragePooling2D()(patches)])


def _with_positions(patches: Any, weights: Pretrained) -> Any:
    """A row of zeros stands for the class token, which is then added with the position embeddings."""
    _, rows, columns, width = patches.shape
    first, *rest = weights.tensor("embeddings.position_embeddings")[0]
    planes = np.transpose(rest).reshape(width, -1, round(len(rest) ** 0.5))
    resized = np.stack(
        [cv2.resize(each, (columns, rows), interpolation=cv2.INTER_CUBIC) for each in planes], -1
    )
    added = np.vstack([first + weights.tensor("embeddings.cls_token")[0], resized.reshape(-1, width)])
    tokens = layers.ZeroPadding2D(((1, 0), (0, 0)))(layers.Reshape((-1, 1, width))(patches))
    add = layers.EinsumDense("abc,c->abc", added.shape, bias_axes="bc")
    return with_weights(add, layers.Reshape(added.shape)(tokens), [np.ones(width), added])


def _block(x: Any, weights: Pretrained, name: str) -> Any:
    def dense(part: str, scale: str = "") -> list[Any]:
        """A kernel and bias, with the layer scale that follows them folded in."""
        gain = weights.tensor(f"{name}.{scale}.lambda1") if scale else 1
        return [weights.tensor(f"{name}.{part}.{key}").T * gain for key in ("weight", "bias")]

    width, normed = x.shape[-1], _norm(x, weights, f"{name}.norm1")
    attention = layers.MultiHeadAttention(width // HEAD_WIDTH, HEAD_WIDTH)
    attended = attention(normed, normed)
    values = [each for part in ("query", "key", "value") for each in dense(f"attention.attention.{part}")]
    values += dense("attention.output.dense", "layer_scale1")
    attention.set_weights(
        [each.reshape(own.shape) for each, own in zip(values, attention.weights, strict=True)]
    )
    x = layers.Add()([x, attended])
    up = dense("mlp.fc1")
    hidden = with_weights(layers.Dense(len(up[1]), "gelu"), _norm(x, weights, f"{name}.norm2"), up)
    return layers.Add()([x, with_weights(layers.Dense(width), hidden, dense("mlp.fc2", "layer_scale2"))])


def _norm(x: Any, weights: Pretrained, name: str) -> Any:
    parts = [weights.tensor(f"{name}.{key}") for key in ("weight", "bias")]
    return with_weights(layers.LayerNormalization(epsilon=1e-6), x, parts)
