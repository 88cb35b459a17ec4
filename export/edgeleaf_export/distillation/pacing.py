"""Train for so many steps or until a deadline, whichever comes first, and end with the best weights."""

import logging
import math
import time
from collections.abc import Callable
from statistics import fmean
from typing import Any

from keras import ops

from edgeleaf_export.deadline import Deadline
from edgeleaf_export.execution.training import WARM_UP, Callback, fit
from edgeleaf_export.ir import Array

log = logging.getLogger(__name__)

Batches = Callable[[int], tuple[Array, Array]]  # step -> photos and their targets
Rate = Callable[[float], float]  # the peak learning rate for a run of so many steps

CHECKS = 5
DIVERGED = 2.0  # times the least loss so far
REPORT_SECONDS = 30


def fit_in_time(
    model: Any,
    loss: Any,
    batches: Batches,
    steps: int,
    rate: Rate,
    deadline: Deadline,
    probe: tuple[Array, Array],
) -> int:
    """Gives the steps taken. The best weights are those with the least loss on the `probe` batch."""
    photos, targets = map(ops.convert_to_tensor, probe)
    pacer = Pacer(model, steps, rate, deadline, lambda: float(ops.mean(loss(targets, model(photos)))))
    fit(model, loss, batches, steps, 0.0, schedule="constant", callback=pacer)
    return pacer.done


class Pacer(Callback):
    """Warms up and decays the learning rate. A run that diverges goes back to its best, at half the rate."""

    def __init__(
        self, model: Any, steps: int, rate: Rate, deadline: Deadline, probe: Callable[[], float]
    ) -> None:
        super().__init__(steps)
        self._model, self._rate, self._deadline, self._probe = model, rate, deadline, probe
        self._least, self._checks, self.done, self.progress = math.inf, 0, 0, 0.0
        self._caution = 1.0
        self._best: list[tuple[Any, Array]] = []

    def resume(self) -> int:
        self._check()
        return 0

    def stops_after(self, step: int, figures: dict[str, float]) -> bool:
        now, left, self.done = time.monotonic(), self._deadline.left, step
        if step == 1:  # which took as long as tracing does
            self._began = self._reported = now
        spent = now - self._began
        self.progress = progress = max(step / self.steps, spent / (spent + left) if left else 1.0)
        if int(progress * CHECKS) > self._checks or not math.isfinite(figures["loss"]):
            self._checks = int(progress * CHECKS)
            self._check()
        decay = (1 + math.cos(math.pi * max(progress - WARM_UP, 0) / (1 - WARM_UP))) / 2
        peak = self._caution * self._rate(step / progress)
        self._model.optimizer.learning_rate = peak * min(progress / WARM_UP, 1) * decay
        self.losses.append(figures["loss"])
        if now - self._reported > REPORT_SECONDS:
            log.info("    trained %.0f%%, loss %.3f; %s", 100 * progress, fmean(self.losses), self._deadline)
            self._reported, self.losses = now, []
        return progress >= 1

    def _check(self) -> None:
        if (loss := self._probe()) < self._least:
            variables = [*self._model.trainable_variables, *self._model.optimizer.variables]
            self._least, self._best = loss, [(each, ops.convert_to_numpy(each)) for each in variables]
        elif self.progress >= 1 or not loss < DIVERGED * self._least:
            self._caution /= 2
            for variable, value in self._best:
                variable.assign(value)
