from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_graphs import QUICK, graphs

from edgeleaf_export.execution.runners import logits
from edgeleaf_export.ir.channels import keep_channels, trace
from edgeleaf_export.passes.fold import fold
from edgeleaf_export.passes.simplify import simplify
from edgeleaf_export.pruning.importance import importance
from edgeleaf_export.pruning.refit import cut_and_refit
from edgeleaf_export.pruning.sparsity import sparsify
from edgeleaf_export.pruning.truncation import smaller_inputs
from edgeleaf_export.pruning.widths import choose_channels
from edgeleaf_export.targets.costs import Costs, Work
from edgeleaf_export.targets.probes import probe_graphs
from edgeleaf_runtime import InputError
from edgeleaf_runtime.manifest import Resize
from tiny import Builder, dense_net, mobile_net, pixels, resnext, taught

PHOTOS = pixels(48)


def mask(graph, share, scores=None):
    channels = trace(graph)
    scores = importance(graph, channels, PHOTOS[:16]) if scores is None else scores(channels.count)
    limit = share * graph.multiply_adds
    return channels, choose_channels(graph, channels, scores, Work.multiply_adds, Work.multiply_adds, limit)


@QUICK
@given(graphs(), st.integers(0, 99))
def test_cutting_a_channel_equals_not_reading_it(graph, seed):
    channels = trace(graph)
    keep = channels.fixed | (np.random.default_rng(seed).random(channels.count) < 0.6)
    keep[[group[0] for group in channels.groups]] = True
    deaf = {
        layer.name: replace(layer, weight=layer.weight * keep[channels.ids[layer.inputs[0]]])
        for layer in graph.layers
        if layer.op == "conv"
    }
    expected = logits(graph.replacing(deaf), PHOTOS[:2])
    np.testing.assert_allclose(logits(keep_channels(graph, channels, keep), PHOTOS[:2]), expected, atol=1e-4)


@QUICK
@given(graphs(), st.sampled_from([0.02, 0.3, 0.7]))
def test_any_choice_of_channels_gives_a_smaller_graph_that_runs(graph, share):
    smaller = cut_and_refit(graph, *mask(graph, share, np.random.default_rng(0).random), PHOTOS[:8])
    assert smaller.multiply_adds < graph.multiply_adds
    assert np.isfinite(logits(smaller, PHOTOS[:2])).all()


@pytest.mark.parametrize("network", [dense_net, mobile_net, resnext])
def test_refitting_wins_back_most_of_what_cutting_lost(network):
    graph, unseen = simplify(taught(network())), pixels(30, seed=5)
    channels, keep = mask(graph, 0.4)
    cut, refitted = fold(keep_channels(graph, channels, keep)), cut_and_refit(graph, channels, keep, PHOTOS)
    errors = [(logits(each, unseen) - logits(graph, unseen)).std() for each in (cut, refitted)]
    assert refitted.multiply_adds <= 0.4 * graph.multiply_adds
    assert errors[1] < errors[0] / 2


@pytest.mark.parametrize("block", [Builder.dense_layer, Builder.residual])
def test_a_branch_that_does_nothing_goes_whole(block):
    net = Builder()
    idle = block(net, net.conv("norm", 16, 3, 2, "relu"))
    graph = net.finish(block(net, idle))
    last = graph[graph[idle].inputs[1]]
    graph = graph.replacing({last.name: replace(last, weight=0 * last.weight)})
    smaller = cut_and_refit(graph, *mask(graph, 0.65), PHOTOS)
    assert last.name not in smaller
    assert sum(layer.op == graph[idle].op for layer in smaller.layers) == 1


def test_of_two_identical_channels_only_one_matters():
    net = Builder()
    conv = net.conv("norm", 8, 3, 2)
    graph = net.finish(net.conv(conv, 8, 3, 1, "relu"))
    twins = replace(graph[conv], weight=graph[conv].weight[[0, 0, 2, 3, 4, 5, 6, 7]])
    graph = graph.replacing({conv: twins})
    channels = trace(graph)
    scores = importance(graph, channels, PHOTOS)[channels.ids[conv][:2]]
    assert scores.min() < 0.1 * scores.max()


def test_inputs_shrink_only_as_far_as_the_network_holds():
    graph = replace(dense_net(), input=Resize(150, 200))
    assert [(each.height, each.width) for each in smaller_inputs(graph)][:2] == [(144, 192), (120, 160)]
    net = Builder(side=128)
    fixed = net.finish(net.add("avgpool", net.conv("norm", 8), kernel=(128, 128)))
    assert smaller_inputs(fixed) == []


def test_sparsity_zeroes_the_share_asked_for():
    graph = sparsify(simplify(dense_net()), 0.5, PHOTOS)
    inner = [layer for layer in graph.layers[3:-1] if layer.op == "conv"]
    assert {float((layer.weight == 0).mean()) for layer in inner} == {0.5}


@QUICK
@given(graphs())
def test_work_counts_the_graphs_multiply_adds(graph):
    work = Work(graph)
    assert work.multiply_adds(work.widths) == graph.multiply_adds


def test_a_targets_own_times_set_the_costs():
    stored, probes = Costs(), probe_graphs()
    slow = Costs(
        {name: 5 * stored.milliseconds(graph, graph.layers[1].int8) for name, graph in probes.items()}
    )
    assert slow.milliseconds(dense_net()) == pytest.approx(5 * stored.milliseconds(dense_net()), rel=1e-3)
    with pytest.raises(InputError, match="another version"):
        Costs({"something else": 1.0})
