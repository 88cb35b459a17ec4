from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_graphs import QUICK

from edgeleaf_export.execution.interpreter import activations
from edgeleaf_export.execution.reconstruction import respond, with_mean_of
from edgeleaf_export.execution.runners import logits, on_engine
from edgeleaf_export.ir import Layer, QuantParams
from edgeleaf_export.quantization.equalization import equalize
from edgeleaf_export.quantization.quantize import quantize
from edgeleaf_export.quantization.ranges import best_parameters
from edgeleaf_export.quantization.weights import quantize_weights
from edgeleaf_export.targets.litert import write_tflite
from edgeleaf_export.validation.statistics import softmax
from tiny import Builder, dense_net, pixels


def rounded(seed, rows):
    """A convolution on correlated inputs: the layer, its int8 form, its windows and its outputs."""
    random = np.random.default_rng(seed)
    weight = random.normal(0.5, 1, (6, 1, 1, 40)).astype(np.float32)
    layer = Layer("conv", "conv", ("x",), weight, np.ones(6, np.float32), quant=QuantParams(0.1, 0))
    windows = (2 + random.normal(size=(rows, 1, 5)) @ random.normal(size=(5, 40))).astype(np.float32)
    targets = respond(layer, windows)
    fake_quantize = quantize_weights(layer, windows, QuantParams(0.05, -128))
    return layer, with_mean_of(targets, fake_quantize, windows), windows, targets


@QUICK
@given(st.integers(0, 999), st.sampled_from([4, 400]))
def test_weights_cannot_saturate_16_bit_sums_and_keep_the_mean(seed, rows):
    _, layer, windows, targets = rounded(seed, rows)
    codes = layer.integer_weight().reshape(6, -1).astype(int)
    assert abs(codes).max() <= 127
    assert 255 * abs(codes[:, 1:] + codes[:, :-1]).max() <= 32767
    np.testing.assert_allclose(respond(layer, windows).mean(0), targets.mean(0), atol=1e-3)


def test_adaptive_rounding_beats_the_nearest_value():
    original, layer, windows, targets = rounded(0, 400)
    scale = layer.weight_scale[:, None, None, None]
    nearest = replace(original, weight=np.rint(original.weight / scale) * scale)
    assert (respond(layer, windows) - targets).std() < (respond(nearest, windows) - targets).std() / 2


def test_a_range_clips_a_rare_tail_and_keeps_an_even_spread():
    random = np.random.default_rng(0)
    tailed = np.append(random.uniform(0, 1, 4_000_000), 2)
    assert 1 <= best_parameters(tailed).bounds[1] < 1.9
    assert best_parameters(tailed).zero_point == -128
    assert best_parameters(random.uniform(-1, 3, 10_000)).bounds == pytest.approx((-1, 3), abs=0.02)


@pytest.mark.parametrize("factor", [0, 1e-12, 1e6])
def test_extreme_branches_still_load_and_answer(factor):
    net = Builder()
    x = net.conv("norm", 16, 3, 2, "relu")
    branch = net.conv(x, 16)
    graph = net.finish(net.add("add", x, branch))
    layer = graph[branch]
    graph = graph.replacing(
        {branch: replace(layer, weight=layer.weight * np.float32(factor), bias=0 * layer.bias)}
    )
    photos = pixels(9)
    answers = np.exp(on_engine("litert", [write_tflite(quantize(graph, photos))])(photos))
    np.testing.assert_allclose(answers, softmax(logits(graph, photos)), atol=0.05)


def test_concatenated_tensors_share_one_grid():
    graph = quantize(dense_net(), pixels(6))
    joins = [layer for layer in graph.layers if layer.op == "concat"]
    assert len(joins) == 4
    assert all(graph[name].quant == layer.quant for layer in joins for name in layer.inputs)


@pytest.mark.parametrize("seed", range(3))
def test_later_layers_make_up_for_a_gate_that_is_nearly_shut(seed, monkeypatch):
    net = Builder(seed)
    x = net.conv("norm", 32, 3, 2, "relu")
    opening = net.conv(net.add("mean", x), 32)
    graph = net.finish(net.conv(net.add("mul", x, net.add("sigmoid", opening)), 32, activation="relu"))
    shut = replace(graph[opening], weight=graph[opening].weight / 50, bias=graph[opening].bias - 5)
    photos, unseen = np.split(pixels(48), 2)
    graph = equalize(graph.replacing({opening: shut}), photos)
    gated = graph.layers[-3].name

    def error():
        found, targets = (
            next(values for layer, values in activations(each, unseen, len(unseen)) if layer.name == gated)
            for each in (quantize(graph, photos), graph)
        )
        return np.square(found - targets).mean()

    with_refit = error()
    monkeypatch.setattr("edgeleaf_export.quantization.quantize.RIDGE_PENALTY", 1e9)
    assert with_refit < 0.7 * error()
