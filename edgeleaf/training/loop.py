"""The one loop that fits any Keras model by gradient descent."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from typing import Any

import keras

from edgeleaf_export.graph import Array

log = logging.getLogger(__name__)

WARM_UP = 0.08  # share of the steps
REPORTS = 4


def fit(model: Any, loss: Any, batch: Callable[[int], tuple[Array, Array]], steps: int, rate: float) -> None:
    """Adam with a warm-up and a cosine decay. `batch` gives the inputs and targets of each step."""
    warm_up = int(WARM_UP * steps) + 1
    schedule = keras.optimizers.schedules.CosineDecay(0.0, steps - warm_up + 1, 0.0, "rate", rate, warm_up)
    model.compile(keras.optimizers.Adam(schedule, beta_2=0.99, global_clipnorm=1.0), loss)
    model.optimizer.build(model.trainable_variables)  # or the step is traced twice
    losses = []
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(batch, 0)
        for step in range(1, steps + 1):
            inputs, targets = coming.result()
            coming = pool.submit(batch, step)
            losses.append(float(model.train_on_batch(inputs, targets)))
            if step * REPORTS % steps < REPORTS:
                log.info("    step %d of %d, loss %.3f", step, steps, fmean(losses))
                losses.clear()
