"""Train a pretrained student towards a teacher's scores, its features and its feature map.

The teacher has seen each photo once, unaltered. Its map is cropped and mirrored as the student's view is.
"""

import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from keras import ops
from PIL import Image
from scipy.special import softmax

from edgeleaf_export.data.augmentations import field_effects
from edgeleaf_export.data.views import Sample
from edgeleaf_export.distillation.recovery import Trainable
from edgeleaf_export.execution.reconstruction import refitted
from edgeleaf_export.execution.runners import roughly_pooled
from edgeleaf_export.execution.training import WARM_UP, Callback, fit
from edgeleaf_export.ir import Array, Graph, Layer
from edgeleaf_export.passes.raw_input import read_raw_input
from edgeleaf_export.passes.simplify import simplify_for_int8
from edgeleaf_export.passes.turn_around import turn_around
from edgeleaf_runtime.manifest import Resize

log = logging.getLogger(__name__)

BATCH = 32
RATE = 0.014
TEMPERATURE, LABEL_SHARE = 2.0, 0.3
FEATURE_WEIGHT, MAP_WEIGHT = 4.0, 8.0
LEAST_AREA = 0.35
EFFECT_CHANCE = 0.05
MAX_EPOCHS = 100
WORKING = Resize(256, 256)
SOLVING_PHOTOS, STATISTICS_PHOTOS = 2048, 64
REPORT_SECONDS = 30


@dataclass(frozen=True)
class Targets:
    """What the teacher made of each photo."""

    samples: Sequence[Sample]
    logits: Array
    features: Array  # [photos, features], of about unit variance
    maps: Array  # [photos, rows, columns, features], likewise


def distil(student: Graph, targets: Targets, seconds: float, seed: int) -> tuple[Graph, int]:
    """The trained student, and the number of steps that there was time for."""
    end, student = time.monotonic() + seconds, turn_around(read_raw_input(simplify_for_int8(student)))
    batches = _Batches(student, targets, seed)
    photos, wanted = batches.rows(range(min(SOLVING_PHOTOS, 2 * len(targets.samples))))
    model = Trainable(_with_heads(student, photos, wanted), photos[:STATISTICS_PHOTOS])
    del photos, wanted
    clock = _Clock(model, math.ceil(MAX_EPOCHS * len(targets.samples) / BATCH), end)
    fit(model, _loss(targets), batches.batch, clock.steps, 0.0, schedule="constant", callback=clock)
    trained = model.result()
    return student.replacing({each.name: trained[each.name] for each in student.layers}), clock.done


def _last_map(graph: Graph) -> str:
    return next(each.name for each in reversed(graph.layers) if graph.shapes[each.name][:2] != (1, 1))


class _Batches:
    def __init__(self, student: Graph, targets: Targets, seed: int) -> None:
        self._size, self._cells = student.input, student.shapes[_last_map(student)][:2]
        self._targets, self._seed = targets, seed
        self._image = cache(lambda at: Image.fromarray(targets.samples[at].load(WORKING)))
        self._order = cache(
            lambda epoch: np.random.default_rng([seed, epoch]).permutation(len(targets.logits))
        )

    def batch(self, step: int) -> tuple[Array, Array]:
        photos, parts = self.rows(range(step * BATCH, (step + 1) * BATCH))
        logits, truth, features, maps = parts
        scores = np.hstack([softmax(logits / TEMPERATURE, axis=1), truth])
        return photos, np.hstack([scores, features, maps.reshape(BATCH, -1)], dtype=np.float32)

    def rows(self, turns: range) -> tuple[Array, list[Array]]:
        photos, *parts = map(np.stack, zip(*map(self._row, turns), strict=True))
        return photos, parts

    def _row(self, turn: int) -> tuple[Array, ...]:
        targets, random = self._targets, np.random.default_rng([self._seed, turn, 1])
        epoch, place = divmod(turn, len(targets.samples))
        at = int(self._order(epoch)[place])
        stretch = np.exp(random.uniform(-0.15, 0.15) * np.array([1, -1]))
        sides = np.minimum(random.uniform(LEAST_AREA, 1) ** 0.5 * stretch, 1)
        left, top = random.uniform(0, 1 - sides)
        box = np.minimum([left, top, left + sides[0], top + sides[1]], 1) * WORKING.width
        image = self._image(at).resize(
            (self._size.width, self._size.height), Image.Resampling.BILINEAR, (*box,)
        )
        pixels, whole = np.asarray(field_effects(image, random, EFFECT_CHANCE, still=True)), targets.maps[at]
        rows = _averaging(top, sides[1], self._cells[0], whole.shape[0])
        columns = _averaging(left, sides[0], self._cells[1], whole.shape[1])
        cropped = columns @ np.tensordot(rows, whole.astype(np.float32), 1)
        if random.random() < 0.5:
            pixels, cropped = pixels[:, ::-1], cropped[:, ::-1]
        truth = np.arange(targets.logits.shape[1]) == targets.samples[at].truth
        return pixels, targets.logits[at], truth, targets.features[at], cropped


def _averaging(start: float, length: float, cells: int, among: int) -> Array:
    """The share that each of `among` cells of a line has in each of `cells` that divide a part of it."""
    new, old = np.linspace(start, start + length, cells + 1)[:, None], np.linspace(0, 1, among + 1)
    overlap = np.maximum(np.minimum(new[1:], old[1:]) - np.maximum(new[:-1], old[:-1]), 0)
    return np.asarray(overlap / overlap.sum(1, keepdims=True), np.float32)


def _with_heads(student: Graph, photos: Array, wanted: list[Array]) -> Graph:
    """The student, ending in its logits beside linear maps to the teacher's features, all solved by ridge."""
    (logits, _, features, maps), last, (vector,) = wanted, _last_map(student), student.output.inputs
    rows, columns, channels = student.shapes[last]
    flat = Layer("flat", "reshape", (last,), shape=(1, 1, rows * columns * channels))
    run = roughly_pooled(replace(student, layers=(*student.layers, flat)), [vector, flat.name])
    vectors, cells = np.split(run(photos), [student.shapes[vector][2]], axis=1)

    def solved(name: str, source: str, inputs: Array, outputs: Array) -> Layer:
        inputs, outputs = (each.reshape(-1, each.shape[-1]) for each in (inputs, outputs))
        weight = np.zeros((outputs.shape[1], 1, 1, inputs.shape[1]), np.float32)
        blank = Layer(name, "conv", (source,), weight, np.zeros(len(weight), np.float32))
        fitted = refitted(outputs.astype(np.float32), blank, inputs[:, None], ridge=4)
        return replace(fitted, weight=fitted.weight + 1e-12)  # a weight of zero would never train

    heads = [
        solved(student.output.name, vector, vectors, logits - logits.mean(1, keepdims=True)),
        solved("teacher/features", vector, vectors, features),
        solved("teacher/map", last, cells.reshape(-1, channels), maps),
        Layer("teacher/cells", "reshape", ("teacher/map",), shape=(1, 1, maps[0].size)),
        Layer("teacher/all", "concat", (student.output.name, "teacher/features", "teacher/cells")),
    ]
    return student.with_layers([*student.layers[:-1], *heads])


def _loss(targets: Targets) -> Any:
    classes, features = targets.logits.shape[1], targets.features.shape[1]

    def loss(wanted: Any, given: Any) -> Any:
        soft, truth, rest = wanted[:, :classes], wanted[:, classes : 2 * classes], wanted[:, 2 * classes :]
        logits, errors = given[:, :classes], ops.square(given[:, classes:] - rest)
        on_labels = -ops.sum(truth * ops.log_softmax(logits), 1)
        on_scores = -(TEMPERATURE**2) * ops.sum(soft * ops.log_softmax(logits / TEMPERATURE), 1)
        on_features, on_map = ops.mean(errors[:, :features], 1), ops.mean(errors[:, features:], 1)
        scores = LABEL_SHARE * on_labels + (1 - LABEL_SHARE) * on_scores
        return scores + FEATURE_WEIGHT * on_features + MAP_WEIGHT * on_map

    return loss


class _Clock(Callback):
    """Warms up and decays the learning rate over the steps or the time, whichever ends first."""

    def __init__(self, model: Any, steps: int, end: float) -> None:
        super().__init__(steps)
        self._model, self._end, self.done = model, end, 0

    def stops_after(self, step: int, figures: dict[str, float]) -> bool:
        now, self.done = time.monotonic(), step
        if step == 1:  # which took as long as tracing does
            self._began = self._reported = now
        progress = max(step / self.steps, (now - self._began) / max(self._end - self._began, 1e-9))
        decay = (1 + math.cos(math.pi * max(progress - WARM_UP, 0) / (1 - WARM_UP))) / 2
        self._model.optimizer.learning_rate = RATE * min(progress / WARM_UP, 1) * decay
        self.losses.append(figures["loss"])
        if now - self._reported > REPORT_SECONDS:
            left = (now - self._began) * max(1 / progress - 1, 0) / 60
            log.info("    step %d, loss %.3f, %.1f minutes left", step, np.mean(self.losses), left)
            self._reported, self.losses = now, []
        return progress >= 1
