from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from random_graphs import QUICK, graphs

from edgeleaf_export.execution.interpreter import activations
from edgeleaf_export.execution.runners import logits
from edgeleaf_export.ir import INPUT
from edgeleaf_export.passes.dead_channels import remove_dead_channels
from edgeleaf_export.passes.fold import FOLDS
from edgeleaf_export.passes.int8_kernels import suit_int8_kernels
from edgeleaf_export.passes.raw_input import read_raw_input
from edgeleaf_export.passes.rewrite import rewrite
from edgeleaf_export.passes.simplify import simplify
from edgeleaf_export.passes.turn_around import turn_around
from edgeleaf_export.quantization.equalization import equalize
from tiny import Builder, dense_net, pixels

PHOTOS = pixels(4)
EXACT = {
    "fold": lambda graph: rewrite(graph, FOLDS),
    "simplify": simplify,
    "dead channels": remove_dead_channels,
    "int8 kernels": suit_int8_kernels,
    "equalize": lambda graph: equalize(graph, PHOTOS),
}


def assert_same(changed, graph):
    others = pixels(3, seed=1)
    np.testing.assert_allclose(logits(changed, others), logits(graph, others), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", EXACT)
@QUICK
@given(graphs())
def test_exact_passes_keep_the_outputs(name, graph):
    assert_same(EXACT[name](graph), graph)


@pytest.mark.parametrize("name", [name for name in EXACT if name != "equalize"])
def test_passes_leave_a_plain_network_alone(name):
    net = Builder()
    graph = net.finish(net.conv(net.conv("norm", 16, 3, 2, "relu"), 16, 3, 1, "relu"))
    assert EXACT[name](graph) is graph


def test_a_norm_joins_its_convolution_unless_another_layer_reads_it():
    net = Builder()
    conv = net.conv("norm", 8, 3)
    norm = net.depthwise(conv, activation="relu")
    assert conv not in rewrite(net.finish(norm), FOLDS)
    assert conv in rewrite(net.finish(net.add("add", conv, norm)), FOLDS)


@pytest.mark.parametrize(("activation", "folded"), [("relu", True), ("", False)])
def test_zero_padding_joins_max_pooling_only_where_zero_cannot_win(activation, folded):
    net = Builder()
    pad = net.add("pad", net.conv("norm", 8, 3, 1, activation), pads=(1, 1, 1, 1))
    graph = net.finish(net.add("maxpool", pad, kernel=(3, 3), stride=(2, 2)))
    assert (pad not in rewrite(graph, FOLDS)) == folded
    assert_same(rewrite(graph, FOLDS), graph)


def test_a_transition_pools_before_its_convolution():
    graph = dense_net()
    assert graph.multiply_adds - simplify(graph).multiply_adds == 64 * 32 * (8 * 8 - 4 * 4)


def test_dead_channels_go_through_concatenations_and_their_constants_stay():
    graph = dense_net()
    stem = graph.layers[2]
    weight, bias = stem.weight.copy(), stem.bias.copy()
    weight[:17], bias[:17] = 1e-20, np.linspace(-1, 1, 17)
    graph = graph.replacing({stem.name: replace(stem, weight=weight, bias=bias)})
    smaller = remove_dead_channels(graph)
    assert smaller.shapes[stem.name][2] == 16  # 15 live ones, rounded up
    assert_same(smaller, graph)


def test_equalizing_tames_a_loud_channel():
    net = Builder()
    graph = net.finish(net.maxpool(net.conv("norm", 32, 3, 2, "relu")))
    stem = graph.layers[2]
    loud = np.where(np.arange(32) == 0, 400, 1).astype(np.float32)
    graph = graph.replacing(
        {stem.name: replace(stem, weight=stem.weight * loud[:, None, None, None], bias=stem.bias * loud)}
    )

    def imbalance(graph):
        first = next(values for layer, values in activations(graph, PHOTOS) if layer.op == "maxpool")
        reach = abs(first).max((0, 1))
        return reach.max() / np.median(reach)

    assert imbalance(graph) > 100
    assert imbalance(equalize(graph, PHOTOS)) < 1.1


def test_raw_input_is_exact_where_no_padding_is_read():
    net = Builder()
    graph = net.finish(net.conv("norm", 16, 1, 1, "relu"))
    raw = read_raw_input(graph)
    assert "norm" not in raw
    assert raw[INPUT].offset == 118  # the mean colour's grey
    assert_same(raw, graph)
    assert read_raw_input(raw) is raw


@QUICK
@given(graphs())
def test_a_turned_graph_answers_for_the_turned_photo(graph):
    turned = turn_around(graph)
    photos = PHOTOS if turned is graph else PHOTOS[:, ::-1, ::-1]
    np.testing.assert_allclose(logits(turned, photos), logits(graph, PHOTOS), rtol=1e-4, atol=1e-4)


def test_turning_makes_strided_padding_same_and_happens_once():
    turned = turn_around(dense_net())
    assert {layer.pads for layer in turned.layers if layer.stride == (2, 2)} == {(0, 0, 1, 1), (0, 0, 0, 0)}
    assert turn_around(turned) is turned
