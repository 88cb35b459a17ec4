"""MobileNetV2 (Sandler et al. 2018), V3-Small (Howard et al. 2019) and V4-Conv-Small (Qin et al. 2024).

EfficientNet-Lite has MobileNetV2's stages and blocks, so the same function builds it.
"""

from typing import Any

from keras import layers

from edgeleaf.models.backbones.pretrained import Pretrained

# Each stage's stride and activation. The weights decide its number of blocks, widths and gates.
V2_STAGES = [(stride, "relu6") for stride in (1, 2, 2, 2, 1, 2, 1)]
V3_SMALL_STAGES = [(2, "relu"), (2, "relu"), (2, "hard_swish"), (1, "hard_swish"), (2, "hard_swish")]


def mobilenet_v2(x: Any, weights: Pretrained) -> Any:
    x = _unit(weights.normalise(x), weights, "conv_stem", "bn1", "relu6", stride=2)
    x = _unit(_stages(x, weights, V2_STAGES), weights, "conv_head", "bn2", "relu6")
    return layers.GlobalAveragePooling2D(name="features")(x)


def mobilenet_v3_small(x: Any, weights: Pretrained) -> Any:
    x = _unit(weights.normalise(x), weights, "conv_stem", "bn1", "hard_swish", stride=2)
    x = _unit(
        _stages(x, weights, V3_SMALL_STAGES), weights, "blocks.5.0.conv", "blocks.5.0.bn1", "hard_swish"
    )
    x = weights.conv(layers.GlobalAveragePooling2D(keepdims=True)(x), "conv_head")
    return layers.Flatten(name="features")(layers.Activation("hard_swish")(x))


def mobilenet_v4_conv_small(x: Any, weights: Pretrained) -> Any:
    x = _unit(weights.normalise(x), weights, "conv_stem", "bn1", "relu", stride=2)
    for name, stride in ("0.0", 2), ("0.1", 1), ("1.0", 2), ("1.1", 1):
        x = _unit(x, weights, f"blocks.{name}.conv", f"blocks.{name}.bn1", "relu", stride)
    for stage in 2, 3:
        for number in range(6):
            x = _universal_block(x, weights, f"blocks.{stage}.{number}", 1 if number else 2)
    x = _unit(x, weights, "blocks.4.0.conv", "blocks.4.0.bn1", "relu")
    x = _unit(layers.GlobalAveragePooling2D(keepdims=True)(x), weights, "conv_head", "norm_head", "relu")
    return layers.Flatten(name="features")(x)


def _universal_block(x: Any, weights: Pretrained, name: str, stride: int) -> Any:
    """An inverted bottleneck in which either depthwise convolution may be absent."""
    y = x
    for part, activation in ("dw_start", None), ("pw_exp", "relu"), ("dw_mid", "relu"), ("pw_proj", None):
        if weights.has(conv := f"{name}.{part}.conv"):
            y = _unit(y, weights, conv, f"{name}.{part}.bn", activation, stride if part == "dw_mid" else 1)
    return layers.Add(name=f"{name}.add")([x, y]) if x.shape == y.shape else y


def _unit(x: Any, weights: Pretrained, conv: str, norm: str, activation: str | None, stride: int = 1) -> Any:
    x = weights.norm(weights.conv(x, conv, stride), norm)
    return layers.Activation(activation, name=f"{conv}.act")(x) if activation else x


def _stages(x: Any, weights: Pretrained, stages: list[tuple[int, str]]) -> Any:
    for stage, (stride, activation) in enumerate(stages):
        number = 0
        while weights.has(f"blocks.{stage}.{number}.conv_dw"):
            x = _block(x, weights, f"blocks.{stage}.{number}", 1 if number else stride, activation)
            number += 1
    return x


def _block(x: Any, weights: Pretrained, name: str, stride: int, activation: str) -> Any:
    expands = weights.has(f"{name}.conv_pwl")
    y = _unit(x, weights, f"{name}.conv_pw", f"{name}.bn1", activation) if expands else x
    y = _unit(y, weights, f"{name}.conv_dw", f"{name}.bn{1 + expands}", activation, stride)
    if weights.has(f"{name}.se.conv_reduce"):
        gate = weights.conv(layers.GlobalAveragePooling2D(keepdims=True)(y), f"{name}.se.conv_reduce")
        gate = weights.conv(layers.ReLU()(gate), f"{name}.se.conv_expand")
        y = layers.Multiply()([y, layers.Activation("hard_sigmoid")(gate)])
    y = _unit(
        y, weights, f"{name}.conv_pwl" if expands else f"{name}.conv_pw", f"{name}.bn{2 + expands}", None
    )
    return layers.Add(name=f"{name}.add")([x, y]) if x.shape == y.shape else y
