"""The papers' heads, their options, and their solved start."""

import keras
import numpy as np
import pytest
from keras import layers
from scipy.special import expit

from edgeleaf.models.design import ALL, Recipe, Variant
from edgeleaf.models.network import build_network
from edgeleaf.photos import stream
from edgeleaf.training import start
from edgeleaf.training.head import train_model
from edgeleaf.training.plan import Plan
from tiny import pixels

pytestmark = pytest.mark.usefixtures("shallow")


def test_e_densenet_computes_what_the_paper_draws():
    keras.utils.set_random_seed(0)
    model = build_network("e-densenet201", 3, Variant()).model
    names = ("features.transition2.norm", "features.transition3.norm", "features.norm5", "map4.mean")
    tensors = [model.get_layer(name).input for name in names] + [model.get_layer("maps").output]
    *maps, ours = map(np.asarray, keras.Model(model.input, tensors)(pixels(2).astype("float32")))

    def weights(name):
        return [each.squeeze() for each in model.get_layer(name).get_weights()]

    side, gated = maps[0].shape[1], []
    for number, x in enumerate(maps, 1):
        x = x.repeat(side // x.shape[1], 1).repeat(side // x.shape[2], 2)
        (down, shift), (up, bias) = weights(f"map{number}.narrow"), weights(f"map{number}.gate")
        scores = sum(
            np.maximum(each @ down + shift, 0) @ up + bias / 2 for each in (x.mean((1, 2)), x.max((1, 2)))
        )
        gated.append(x * expit(scores)[:, None, None])
    pooled = np.concatenate(gated, 3).reshape(2, side // 2, 2, side // 2, 2, -1).max((2, 4))
    kernel = np.vstack([weights(f"map{number}.read")[0] for number in (1, 2, 3, 4)])
    np.testing.assert_allclose(ours, np.maximum(pooled @ kernel + weights("map1.read")[1], 0), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "variant", "has", "lacks"),
    [
        ("densenet201plus", Variant(), "attention", "nothing"),
        ("densenet201plus", Variant("relu", "attention"), "attention", "transition.mix"),
        ("densenet201plus", Variant("prelu", "transition"), "transition.mix", "attention"),
        ("e-densenet201", Variant(), "map4.gate", "attention"),
        ("plantcity-densenet121", Variant(dropout=0.5), "dropout", "attention"),
    ],
)
def test_a_head_starts_as_its_solved_classifier(name, variant, has, lacks, photos):
    trained = train_model(Plan(name, Recipe(), variant, 0), photos)
    model = trained.model
    assert {has, lacks} & {layer.name for layer in model.layers} == {has}
    assert any(isinstance(layer, layers.PReLU) for layer in model.layers) == (variant.activation == "prelu")
    (batch,) = stream(photos.val, trained.card.input, len(photos.val))
    answers, truth = np.asarray(model(batch.astype("float32"))), np.repeat([0, 1, 2], 20)
    (kept,) = (check for check in trained.history if check.kept)
    assert -np.log(answers[range(60), truth]).mean() == pytest.approx(kept.val_loss, rel=0.05, abs=1e-3)


def test_more_classes_than_pairs_of_units_keep_the_strongest_directions():
    random, layer = np.random.default_rng(0), layers.Dense(6, activation="relu")
    x, kernel = random.normal(size=(9, 12)), random.normal(size=(12, 3)) @ random.normal(size=(3, 7))
    layer.build(x.shape)
    after, bias = start._carry([layer], kernel, np.arange(7.0))
    np.testing.assert_allclose(np.asarray(layer(x)) @ after + bias, x @ kernel + np.arange(7), atol=1e-4)


@pytest.mark.parametrize(
    ("blocks", "reads", "first"),
    [(0, "features", "classifier"), (1, "transition3.pool", "block4"), (2, "transition2.pool", "block3")],
)
def test_thawing_divides_at_a_block(blocks, reads, first):
    network = build_network("mdcn", 3, Variant())
    (tensor,) = network.thaw(blocks)
    assert next(layer for layer in network.model.layers if layer.output is tensor).name.endswith(reads)
    assert first in network.model.trainable_weights[0].path
    assert any("norm" in weight.path for weight in network.model.trainable_weights) == bool(blocks)
    assert network.thaw(ALL)[0] is network.model.input
    assert all(layer.trainable for layer in network.model.layers if layer.weights)


def test_the_cnn_takes_its_options():
    variant = Variant(widths=(4, 6), units=5, dropout=0.4, flatten=True, stride=1)
    model = build_network("plantcity-cnn", 3, variant).model
    assert model.get_layer("dense").kernel.shape == (8 * 8 * 6, 5)
    assert [layer.rate for layer in model.layers if isinstance(layer, layers.Dropout)] == [0.2, 0.2, 0.4]
