"""Batch-norm statistics, measured afresh. A running average lags behind a short run's weights."""

from collections.abc import Iterable
from typing import Any

from keras import layers

BATCH, BATCHES = 32, 4


def live_norms(model: Any) -> list[Any]:
    return [
        layer for layer in model.layers if isinstance(layer, layers.BatchNormalization) and layer.trainable
    ]


def measure_norms(model: Any, batches: Iterable[Any]) -> None:
    """Set each batch norm that trains to its mean statistics over the batches, with dropout off."""
    momenta = {norm: norm.momentum for norm in live_norms(model)}
    rates = {layer: layer.rate for layer in model.layers if isinstance(layer, layers.Dropout)}
    if not momenta:
        return
    for layer in rates:
        layer.rate = 0.0
    for seen, inputs in enumerate(batches):
        for norm in momenta:
            norm.momentum = seen / (seen + 1)
        model(inputs, training=True)  # eagerly, so that it reads these attributes
    for norm, momentum in momenta.items():
        norm.momentum = momentum
    for layer, rate in rates.items():
        layer.rate = rate
