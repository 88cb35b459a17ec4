"""Batch-norm statistics, measured afresh. A running average lags behind a short run's weights."""

from collections.abc import Iterable
from typing import Any

from keras import layers

BATCH, BATCHES = 32, 4


def measure_norms(model: Any, batches: Iterable[Any]) -> None:
    """Set each batch norm that trains to its mean statistics over the batches, with dropout off."""
    norms = [layer for layer in model.layers if isinstance(layer, layers.BatchNormalization)]
    momenta = {norm: norm.momentum for norm in norms if norm.trainable}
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
