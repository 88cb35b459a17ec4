"""The one loop that fits any Keras model by gradient descent."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from typing import Any

import keras

from edgeleaf_export.execution.devices import Devices
from edgeleaf_export.execution.optimizers import OPTIMIZERS

log = logging.getLogger(__name__)

WARM_UP = 0.08  # share of the steps
REPORTS = 4


class Callback:
    """Told of each step. This one only reports the loss a few times."""

    metrics: tuple[str, ...] = ()

    def __init__(self, steps: int) -> None:
        self.steps = steps
        self.losses: list[float] = []

    def resume(self) -> int:
        """Called once the optimizer exists. Gives the number of steps that need not be taken."""
        return 0

    def stops_after(self, step: int, figures: dict[str, float]) -> bool:
        self.losses.append(figures["loss"])
        if step * REPORTS % self.steps < REPORTS:
            log.info("    step %d of %d, loss %.3f", step, self.steps, fmean(self.losses))
            self.losses.clear()
        return False


def fit(
    model: Any,
    loss: Any,
    batch: Callable[[int], tuple[Any, ...]],
    steps: int,
    rate: float,
    *,
    optimizer: str = "adam",
    schedule: str = "cosine",
    callback: Callback | None = None,
    devices: Devices = Devices(),  # noqa: B008 (it is frozen)
) -> None:
    """`batch` gives each step's inputs, targets and, if it likes, weights.

    "cosine" warms up and then decays. Any other schedule leaves the rate to the callback.
    """
    callback = callback or Callback(steps)
    with devices.scope():
        model.compile(
            _optimizer(optimizer, schedule, steps, rate, devices), loss, metrics=list(callback.metrics)
        )
        model.optimizer.build(model.trainable_variables)  # or the step is traced twice
    done = callback.resume()
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(batch, done)
        for step in range(done + 1, steps + 1):
            shared = devices.share(model, coming.result(), first=step == done + 1)
            coming = pool.submit(batch, step)
            if callback.stops_after(step, model.train_on_batch(*shared, return_dict=True)):
                break


def _optimizer(name: str, schedule: str, steps: int, rate: Any, devices: Devices) -> Any:
    if schedule == "cosine":
        warm_up = int(WARM_UP * steps) + 1
        rate = keras.optimizers.schedules.CosineDecay(0.0, steps - warm_up + 1, 0.0, "rate", rate, warm_up)
    chosen = OPTIMIZERS[name]
    most = 1 / devices.count  # each device clips its own share of the gradient
    optimizer = getattr(keras.optimizers, chosen.kind)(rate, global_clipnorm=most, **chosen.options)
    return keras.optimizers.LossScaleOptimizer(optimizer) if devices.mixed else optimizer
