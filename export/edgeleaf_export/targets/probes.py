"""Tiny models, each dominated by one kind of op. Their times on a device give its table of costs."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from edgeleaf_export.ir import INPUT, Graph, Layer, QuantParams
from edgeleaf_export.targets.litert import write_tflite
from edgeleaf_runtime.manifest import Resize

FLOAT = "float "  # starts the name of a probe's float32 twin
REPEATS = 8
PARAMETERS = QuantParams(1.0, 0)
Block = Callable[[str, str], list[Layer]]  # (name, source) -> layers, the last with that name


def _weighted(
    op: str, name: str, source: str, inputs: int, outputs: int, size: int = 1, stride: int = 1
) -> Layer:
    weight = (
        np.random.default_rng(0).integers(-60, 60, (outputs, size, size, inputs)).astype(np.float32) / 1024
    )
    pad, scale = size // 2, np.full(outputs, 1 / 1024, np.float32)
    layer = Layer(name, op, (source,), weight, 0 * scale, kernel=(size, size), stride=(stride, stride))
    return replace(layer, pads=(pad, pad, pad, pad), weight_scale=scale)


def _graph(side: int, channels: int, block: Block | None, size: int = 1, stride: int = 1) -> Graph:
    layers = [Layer(INPUT, "input"), _weighted("conv", "stem", INPUT, 3, channels, size, stride)]
    for number in range(REPEATS if block else 0):
        assert block
        layers += block(str(number), layers[-1].name)
    layers.append(Layer("mean", "mean", (layers[-1].name,)))
    body = Graph(Resize(side, side), tuple(replace(layer, quant=PARAMETERS, int8=True) for layer in layers))
    return body.with_layers([*body.layers, _weighted("conv", "logits", "mean", body.shapes["mean"][2], 2)])


def _convolutions(side: int, wide: int, narrow: int, size: int) -> Graph:
    return _graph(
        side,
        wide,
        lambda name, source: [
            _weighted("conv", f"{name}a", source, wide, narrow, size),
            _weighted("conv", name, f"{name}a", narrow, wide),
        ],
    )


def _depthwise(side: int, channels: int, size: int) -> Graph:
    return _graph(
        side, channels, lambda name, source: [_weighted("depthwise", name, source, 1, channels, size)]
    )


def _plain(op: str, side: int, channels: int) -> Graph:
    def block(name: str, source: str) -> list[Layer]:
        if op == "maxpool":
            return [Layer(name, op, (source,), kernel=(3, 3), pads=(1, 1, 1, 1))]
        if op == "concat":  # as in a dense block
            return [
                Layer(f"{name}a", "maxpool", ("stem",), kernel=(1, 2), pads=(0, 0, 0, 1)),
                Layer(name, op, (source, f"{name}a")),
            ]
        return [Layer(name, op, (source, "stem"))]

    return _graph(side, channels, block)


def probe_graphs() -> dict[str, Graph]:
    graphs = {}
    for side, channels, size in ((96, 16, 3), (160, 32, 3), (128, 16, 7), (160, 48, 7)):
        graphs[f"stem {size}x{size} {side}px {channels}"] = _graph(side, channels, None, size, stride=2)
    for side, wide, narrow in (
        (32, 32, 16),
        (32, 96, 32),
        (16, 192, 64),
        (8, 384, 96),
        (4, 512, 128),
        (2, 32, 16),
    ):
        graphs[f"conv 1x1 {side}px {wide}-{narrow}"] = _convolutions(side, wide, narrow, 1)
    for side, wide, narrow in ((32, 16, 16), (32, 48, 16), (16, 64, 32), (8, 128, 32)):
        graphs[f"conv 3x3 {side}px {wide}-{narrow}"] = _convolutions(side, wide, narrow, 3)
    for side, channels, size in (
        (32, 48, 1),
        (16, 256, 1),
        (48, 16, 3),
        (32, 96, 3),
        (8, 384, 3),
        (16, 96, 5),
    ):
        graphs[f"depthwise {size}x{size} {side}px {channels}"] = _depthwise(side, channels, size)
    for op in ("add", "concat", "maxpool"):
        for side, channels in ((32, 16), (16, 64)):
            graphs[f"{op} {side}px {channels}"] = _plain(op, side, channels)
    return graphs | {FLOAT + name: graph.in_float() for name, graph in graphs.items()}


def probe_models() -> dict[str, bytes]:
    return {name: write_tflite(graph) for name, graph in probe_graphs().items()}
