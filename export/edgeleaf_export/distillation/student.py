"""Train a pretrained student towards a teacher's scores, its features and its feature map.

The teacher has seen each photo once, unaltered. Its map is cropped and mirrored as the student's view is.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from keras import ops
from PIL import Image
from scipy.special import softmax

from edgeleaf_export.data.augmentations import field_effects
from edgeleaf_export.data.views import UNKNOWN, Sample, View, over
from edgeleaf_export.deadline import Deadline
from edgeleaf_export.distillation.pacing import fit_in_time
from edgeleaf_export.distillation.recovery import Trainable
from edgeleaf_export.execution.reconstruction import refitted
from edgeleaf_export.execution.runners import roughly_pooled
from edgeleaf_export.ir import Array, Graph, Layer
from edgeleaf_export.passes.raw_input import read_raw_input
from edgeleaf_export.passes.simplify import simplify_for_int8
from edgeleaf_export.passes.turn_around import turn_around
from edgeleaf_runtime.manifest import Resize

BATCH = 32
RATE = 0.014
TEMPERATURE, LABEL_SHARE = 2.0, 0.3
FEATURE_WEIGHT, MAP_WEIGHT = 4.0, 8.0
LEAST_AREA = 0.35
EFFECT_CHANCE = 0.05
LEAST_EPOCHS, MAX_EPOCHS, EPOCHS_PER_POINT = 10, 100, 12  # for each point that it starts under its teacher
WORKING = Resize(256, 256)
SOLVING_PHOTOS, PROBE_BATCHES = 1536, 2


@dataclass(frozen=True)
class Targets:
    """What the teacher made of each photo."""

    samples: Sequence[Sample]
    logits: Array
    features: Array  # [photos, features], of about unit variance
    maps: Array  # [photos, rows, columns, features], likewise
    val: Sequence[Sample]
    val_accuracy: float  # the teacher's, in percent


def distil(student: Graph, targets: Targets, deadline: Deadline, seed: int) -> tuple[Graph, int]:
    """The trained student, and the number of steps that it took."""
    student = turn_around(read_raw_input(simplify_for_int8(student)))
    batches = _Batches(student, targets, seed)
    photos, wanted = batches.rows(range(min(SOLVING_PHOTOS, 2 * len(targets.samples))))
    whole = _with_heads(student, photos, wanted)
    del photos, wanted
    probe = tuple(map(np.concatenate, zip(*map(batches.batch, range(PROBE_BATCHES)), strict=True)))
    model = Trainable(whole, probe[0])

    def body(graph: Graph) -> Graph:
        return student.replacing({each.name: graph[each.name] for each in student.layers})

    steps = math.ceil(_epochs(body(whole), targets) * len(targets.samples) / BATCH)
    steps = fit_in_time(model, _loss(targets), batches.batch, steps, RATE, deadline, (probe[0], probe[1]))
    return body(model.result()), steps


def _epochs(solved: Graph, targets: Targets) -> float:
    """Few where a head on the frozen student is as good as the teacher, which leaves time to prune."""
    answers = over([*map(View, targets.val)], solved.input, roughly_pooled(solved, [solved.output.name]))
    accuracy = 100 * np.mean(answers.argmax(1) == [each.truth for each in targets.val])
    return float(np.clip(EPOCHS_PER_POINT * (targets.val_accuracy - accuracy), LEAST_EPOCHS, MAX_EPOCHS))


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
        label = targets.samples[at].truth
        truth = np.arange(targets.logits.shape[1]) == (
            targets.logits[at].argmax() if label == UNKNOWN else label
        )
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
