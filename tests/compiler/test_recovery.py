import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from random_graphs import QUICK

from edgeleaf_export.data.augmentations import FIELD, augment, retake
from edgeleaf_export.data.views import Sample, balanced
from edgeleaf_export.distillation.recovery import Trainable, recover
from edgeleaf_export.execution.runners import logits
from edgeleaf_export.pruning.sparsity import sparsify
from tiny import dense_net, mobile_net, pixels, resnext

PHOTOS, TRUTH = pixels(48), np.arange(48) % 3


@pytest.mark.parametrize("network", [dense_net, mobile_net, resnext])
def test_the_weights_copied_back_are_the_ones_trained(network):
    model = Trainable(network(), PHOTOS)
    model.change.assign(np.random.default_rng(0).normal(0, 0.1, model.change.shape))
    assert abs(logits(model.result(), PHOTOS[:4]) - logits(network(), PHOTOS[:4])).max() > 0.01
    np.testing.assert_allclose(logits(model.result(), PHOTOS[:4]), model(PHOTOS[:4]), rtol=1e-3, atol=1e-4)


def test_training_teaches_a_random_network_and_keeps_its_zeros():
    graph, targets = sparsify(dense_net(), 0.5, PHOTOS), np.eye(3, dtype=np.float32)[TRUTH]
    trained = recover(graph, lambda step: (PHOTOS[step % 4 :: 4], targets[step % 4 :: 4]), 250)
    assert (logits(trained, pixels(48, seed=1)).argmax(1) == TRUTH).all()
    assert all(((layer.weight == 0) == (graph[layer.name].weight == 0)).all() for layer in trained.layers)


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
