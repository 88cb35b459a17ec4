"""One stage of training: validate, keep the best weights, stop early, and save enough to resume."""

import io
import json
import logging
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers

from edgeleaf.models.design import Stage
from edgeleaf.training.feed import Feed, truth_of
from edgeleaf.training.history import Check
from edgeleaf.training.solving import score
from edgeleaf_export import cache
from edgeleaf_export.execution.devices import Devices
from edgeleaf_export.execution.training import Callback, fit
from edgeleaf_runtime.errors import EdgeleafError

log = logging.getLogger(__name__)

LOSS = "sparse_categorical_crossentropy"
LEAST_CHECKS = 4  # a bounded run on a large set may be shorter than an epoch
PLATEAU_EPOCHS, PLATEAU_FACTOR = 2, 0.5
NORM_BATCH, NORM_BATCHES = 32, 4
REPORT_SECONDS, SAVE_SECONDS = 15, 60


@dataclass
class Progress:
    step: int = 0
    stopped: bool = False
    seconds: float = 0.0
    history: list[Check] = field(default_factory=list)
    best: int = 0  # its place in the history
    slowed: float = 0.0  # the epoch at which the rate last fell
    recent: list[tuple[float, float]] = field(default_factory=list)  # each step's loss and accuracy

    def keep(self, place: int) -> None:
        self.history[place] = replace(self.history[place], kept=True)


def run_stage(model: Any, stage: Stage, feed: Feed, devices: Devices, checkpoint: Path) -> Progress:
    """Leaves the best weights in `model`, which takes what `feed` gives."""
    stage = replace(stage, batch=math.ceil(stage.batch / devices.count) * devices.count)
    callback = _Validator(model, devices.worker(model), stage, feed, checkpoint)
    fit(
        callback.worker,
        LOSS,
        partial(feed.batch, stage.batch),
        callback.steps,
        stage.learning_rate,
        optimizer=stage.optimizer,
        schedule=stage.schedule,
        callback=callback,
        devices=devices,
    )
    progress = callback.progress
    model.set_weights(callback.best)
    progress.keep(progress.best)
    if progress.best:
        log.info("Kept the weights of epoch %g", progress.history[progress.best].at)
    else:
        log.warning("No epoch did better on the validation photos, so the starting weights were kept.")
    return progress


class Curves(Callback):
    """After each epoch, records the steps' mean loss and accuracy beside those that `validate` gives."""

    metrics = ("sparse_categorical_accuracy",)

    def __init__(
        self, title: str, steps: int, per_epoch: float, validate: Callable[[], tuple[float, float]]
    ) -> None:
        super().__init__(steps)
        self.title, self.validate, self.progress = title, validate, Progress()
        self.per_epoch = self.between = per_epoch  # steps in an epoch, and between checks
        self.clock = self.reported = time.monotonic()

    def stops_after(self, step: int, figures: dict[str, float]) -> bool:
        progress = self.progress
        progress.step = step
        progress.recent.append((figures["loss"], 100 * figures[self.metrics[0]]))
        if step == self.steps or step // self.between > (step - 1) // self.between:
            self.check(step / self.per_epoch)
        elif time.monotonic() - self.reported > REPORT_SECONDS:
            self._report("    step %d of %d, loss %.3f", step, self.steps, np.mean(progress.recent, 0)[0])
        now = time.monotonic()
        progress.seconds, self.clock = progress.seconds + now - self.clock, now
        return progress.stopped

    def check(self, epoch: float) -> None:
        loss, accuracy = np.mean(self.progress.recent, 0).tolist()
        figures = (round(epoch, 2), loss, accuracy, *self.validate())
        self._report("  epoch %.3g: loss %.3f, accuracy %.1f%%; validation %.3f, %.1f%%", *figures)
        self.progress.recent.clear()
        self.progress.history.append(Check(self.title, *figures))

    def _report(self, message: str, *figures: float) -> None:
        log.info(message, *figures)
        self.reported = time.monotonic()


class _Validator(Curves):
    def __init__(self, model: Any, worker: Any, stage: Stage, feed: Feed, checkpoint: Path) -> None:
        photos = len(feed.photos.train)
        steps = math.ceil(min(stage.epochs * photos, stage.most_photos or math.inf) / stage.batch)
        super().__init__(stage.title, steps, photos / stage.batch, self._validate)
        if stage.most_photos:
            self.between = min(self.per_epoch, steps / LEAST_CHECKS)
        self.model, self.worker, self.best = model, worker, model.get_weights()
        self.stage, self.feed = stage, feed
        self.checkpoint, self.saved = checkpoint, time.monotonic()

    def resume(self) -> int:
        if saved := cache.load(self.checkpoint):
            self._restore(saved)
            log.info("Resuming %s at step %d of %d", self.title, self.progress.step, self.steps)
        else:
            log.info("Training (%s): %d steps of %d photos", self.title, self.steps, self.stage.batch)
            self.progress.history.append(Check(self.title, 0, None, None, *self._validate()))
        self.clock = time.monotonic()
        return self.steps if self.progress.stopped else self.progress.step

    def stops_after(self, step: int, figures: dict[str, float]) -> bool:
        if not math.isfinite(figures["loss"]):
            raise EdgeleafError(f"Training diverged at step {step}. Try a lower --learning-rate.")
        stops = super().stops_after(step, figures)
        just_checked = not self.progress.recent
        if just_checked or time.monotonic() - self.saved > SAVE_SECONDS:
            self._save()
        return stops

    def _validate(self) -> tuple[float, float]:
        answers = np.concatenate(list(self.feed.answers(self.model, self.feed.val)))
        return score(answers, truth_of(self.feed.val))

    def check(self, epoch: float) -> None:
        progress, stage = self.progress, self.stage
        if self.worker is not self.model:
            self.model.set_weights(self.worker.get_weights())
        # Photos as they are: the model will not meet augmented ones.
        plain = replace(self.feed, recipe=replace(self.feed.recipe, augmentation=None))
        measure_norms(self.model, (plain.batch(NORM_BATCH, at)[0] for at in range(NORM_BATCHES)))
        super().check(epoch)
        if self._rank(progress.history[-1]) < self._rank(progress.history[progress.best]):
            progress.best, self.best = len(progress.history) - 1, self.model.get_weights()
        best_at, slack = progress.history[progress.best].at, 1 / self.per_epoch  # checks fall on whole steps
        if stage.patience and epoch - best_at > stage.patience - slack and progress.step < self.steps:
            log.info("Stopping early: nothing better since epoch %.3g", best_at)
            progress.stopped = True
        elif stage.schedule == "plateau" and epoch - max(best_at, progress.slowed) > PLATEAU_EPOCHS - slack:
            self.worker.optimizer.learning_rate = float(self.worker.optimizer.learning_rate) * PLATEAU_FACTOR
            progress.slowed = epoch

    def _rank(self, check: Check) -> tuple[float, float]:
        return -check.val_accuracy * self.stage.by_accuracy, check.val_loss

    def _variables(self) -> list[Any]:
        return [*self.worker.variables, *self.worker.optimizer.variables]

    def _save(self) -> None:
        arrays = [*map(keras.ops.convert_to_numpy, self._variables()), *self.best]
        np.savez(file := io.BytesIO(), *arrays, progress=json.dumps(asdict(self.progress)))
        cache.save(self.checkpoint, file.getvalue())
        self.saved = time.monotonic()

    def _restore(self, data: bytes) -> None:
        variables = self._variables()
        with np.load(io.BytesIO(data)) as saved:
            raw = json.loads(str(saved["progress"]))
            arrays = [saved[f"arr_{place}"] for place in range(len(variables) + len(self.best))]
        for variable, value in zip(variables, arrays, strict=False):
            variable.assign(value)
        self.best = arrays[len(variables) :]
        self.progress = Progress(**raw | {"history": [Check(**check) for check in raw["history"]]})


def measure_norms(model: Any, batches: Iterable[Any]) -> None:
    """Set each batch norm that trains to its mean statistics over the batches, with dropout off.

    A running average would lag behind a short run's weights.
    """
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
