from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from random_graphs import QUICK

from edgeleaf_export import deadline
from edgeleaf_export.data.augmentations import FIELD, augment, retake
from edgeleaf_export.data.views import Sample, balanced
from edgeleaf_export.deadline import Deadline
from edgeleaf_export.distillation import pacing, recovery
from edgeleaf_export.distillation.recovery import Trainable, recover
from edgeleaf_export.execution.runners import logits
from edgeleaf_export.pruning.sparsity import sparsify
from tiny import dense_net, mobile_net, pixels, resnext, taught

PHOTOS, TRUTH = pixels(48), np.arange(48) % 3


@pytest.mark.parametrize("network", [dense_net, mobile_net, resnext])
def test_the_weights_copied_back_are_the_ones_trained(network):
    model = Trainable(network(), PHOTOS)
    model.change.assign(np.random.default_rng(0).normal(0, 0.1, model.change.shape))
    assert abs(logits(model.result(), PHOTOS[:4]) - logits(network(), PHOTOS[:4])).max() > 0.01
    np.testing.assert_allclose(logits(model.result(), PHOTOS[:4]), model(PHOTOS[:4]), rtol=1e-3, atol=1e-4)


def test_training_teaches_a_random_network_and_keeps_its_zeros():
    graph, targets = sparsify(dense_net(), 0.5, PHOTOS), np.eye(3, dtype=np.float32)[TRUTH]
    trained = recover(graph, lambda step: (PHOTOS[step % 4 :: 4], targets[step % 4 :: 4]), 250, Deadline())
    assert (logits(trained, pixels(48, seed=1)).argmax(1) == TRUTH).all()
    assert all(((layer.weight == 0) == (graph[layer.name].weight == 0)).all() for layer in trained.layers)


@pytest.mark.parametrize("rate", [30.0, np.inf])
def test_a_run_that_diverges_ends_no_worse_than_it_began(rate, monkeypatch):
    monkeypatch.setattr(recovery, "RATE", rate)
    graph, targets = taught(dense_net()), np.eye(3, dtype=np.float32)[TRUTH]
    trained = recover(graph, lambda step: (PHOTOS[step % 4 :: 4], targets[step % 4 :: 4]), 100, Deadline())
    assert (logits(trained, PHOTOS).argmax(1) == TRUTH).mean() > 0.9


@pytest.mark.parametrize(("steps", "seconds", "taken"), [(10_000, 100, 101), (50, 100, 50), (50, np.inf, 50)])
def test_the_rate_decays_over_the_steps_or_the_time_whichever_ends_first(steps, seconds, taken, monkeypatch):
    rates, model = [], SimpleNamespace(trainable_variables=[], optimizer=SimpleNamespace(variables=[]))
    for module in pacing, deadline:
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: len(rates)))
    pacer = pacing.Pacer(
        model, steps, lambda _: 0.1, Deadline(seconds, began=0), lambda: 1 / (1 + len(rates))
    )
    while not pacer.stops_after(len(rates) + 1, {"loss": 1.0}):
        rates.append(model.optimizer.learning_rate)
    assert pacer.done == taken
    assert max(rates) == pytest.approx(0.1, rel=0.02) and rates[-1] < 0.001


def test_an_interruption_reaches_every_part_of_a_deadline():
    whole = Deadline(1000)
    part = whole.less(100).share(0.5)
    assert 400 < part.left <= 450
    whole.interruption.set()
    assert part.left == 0


@QUICK
@given(st.integers(0, 999), st.integers(32, 200), st.integers(32, 200))
def test_every_degradation_keeps_the_size_and_repeats_with_its_seed(seed, width, height):
    image = Image.fromarray(PHOTOS[seed % 48]).resize((width, height))
    for degrade in (*FIELD.values(), retake, lambda image, random: augment(image, random, (width, height))):
        first, second = (degrade(image, np.random.default_rng(seed)) for _ in range(2))
        assert (first.size, first.mode, first.tobytes()) == (image.size, "RGB", second.tobytes())


def test_a_sample_of_photos_holds_the_rare_class():
    samples = [Sample(None, int(index < 3), str(index)) for index in range(1000)]
    assert sum(sample.truth for sample in balanced(samples, 10)) == 3
