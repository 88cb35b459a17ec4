"""Train a pretrained student towards a teacher's scores, its features and its feature map."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from keras import ops

from edgeleaf_export.data.views import View, over
from edgeleaf_export.deadline import Deadline
from edgeleaf_export.distillation.pacing import fit_in_time
from edgeleaf_export.distillation.recovery import Trainable
from edgeleaf_export.distillation.student_batches import BATCH, TEMPERATURE, StudentBatches, Targets
from edgeleaf_export.execution.reconstruction import refitted
from edgeleaf_export.execution.runners import roughly_pooled
from edgeleaf_export.ir import Array, Graph, Layer
from edgeleaf_export.passes.raw_input import read_raw_input
from edgeleaf_export.passes.simplify import simplify_for_int8
from edgeleaf_export.passes.turn_around import turn_around

RATE, FULL_RATE_STEPS = 0.014, 1000
FROZEN_STRIDE = 4  # the layers up to it take a third of the time, and have little to learn
LABEL_SHARE = 0.3
FEATURE_WEIGHT, MAP_WEIGHT = 4.0, 8.0
LEAST_EPOCHS, MAX_EPOCHS, EPOCHS_PER_POINT = 10, 100, 12  # for each point that it may be under its teacher
SOLVING_PHOTOS, MAP_PHOTOS, PROBE_BATCHES = 1536, 256, 2


def distil(student: Graph, targets: Targets, deadline: Deadline, seed: int) -> tuple[Graph, int]:
    """The trained student, and the number of steps that it took."""
    student = turn_around(read_raw_input(simplify_for_int8(student)))
    batches = StudentBatches(student.height, student.shapes[_last_map(student)][0], targets, seed)
    photos, wanted = batches.unmixed(range(min(SOLVING_PHOTOS, 2 * len(targets.samples))))
    whole = _with_heads(student, photos, wanted)
    del photos, wanted
    probe = tuple(map(np.concatenate, zip(*map(batches.batch, range(PROBE_BATCHES)), strict=True)))
    early = {name for name, shape in student.shapes.items() if shape[0] * FROZEN_STRIDE >= student.height}
    model = Trainable(whole, probe[0], early)

    def body(graph: Graph) -> Graph:
        return student.replacing({each.name: graph[each.name] for each in student.layers})

    steps = math.ceil(_epochs(body(whole), targets) * len(targets.samples) / BATCH)
    steps = fit_in_time(model, _loss(targets), batches.batch, steps, _rate, deadline, (probe[0], probe[1]))
    return body(model.result()), steps


def _rate(steps: float) -> float:
    """A long run at the full rate forgets what the student was pretrained on."""
    return RATE * math.sqrt(min(FULL_RATE_STEPS / steps, 1))


def _epochs(solved: Graph, targets: Targets) -> float:
    """Few where the frozen student is surely as good as its teacher, which leaves time to prune."""
    answers = over([*map(View, targets.val)], solved.input, roughly_pooled(solved, [solved.output.name]))
    right = 100 * (answers.argmax(1) == [each.truth for each in targets.val])
    gap = max(targets.val_accuracy - right.mean(), 0) + 2 * right.std() / math.sqrt(len(right))
    return min(max(EPOCHS_PER_POINT * float(gap), LEAST_EPOCHS), MAX_EPOCHS)


def _last_map(graph: Graph) -> str:
    return next(each.name for each in reversed(graph.layers) if graph.shapes[each.name][:2] != (1, 1))


def _with_heads(student: Graph, photos: Array, wanted: list[Array]) -> Graph:
    """The student, ending in its logits beside linear maps to the teacher's features, all solved by ridge."""
    (logits, _, features, maps), last, (vector,) = wanted, _last_map(student), student.output.inputs
    rows, columns, channels = student.shapes[last]
    flat = Layer("flat", "reshape", (last,), shape=(1, 1, rows * columns * channels))
    vectors = roughly_pooled(student, [vector])(photos)
    some = np.flatnonzero(~np.isnan(features[:, 0]))[:MAP_PHOTOS]  # of those that the teacher saw
    cells = roughly_pooled(replace(student, layers=(*student.layers, flat)), [flat.name])(photos[some])

    def solved(name: str, source: str, inputs: Array, outputs: Array) -> Layer:
        inputs, outputs = (each.reshape(-1, each.shape[-1]) for each in (inputs, outputs))
        known = ~np.isnan(outputs[:, 0])
        inputs, outputs = inputs[known], outputs[known]
        weight = np.zeros((outputs.shape[1], 1, 1, inputs.shape[1]), np.float32)
        blank = Layer(name, "conv", (source,), weight, np.zeros(len(weight), np.float32))
        fitted = refitted(outputs.astype(np.float32), blank, inputs[:, None], ridge=4)
        return replace(fitted, weight=fitted.weight + 1e-12)  # a weight of zero would never train

    heads = [
        solved(student.output.name, vector, vectors, logits - logits.mean(1, keepdims=True)),
        solved("teacher/features", vector, vectors, features),
        solved("teacher/map", last, cells.reshape(-1, channels), maps[some]),
        Layer("teacher/cells", "reshape", ("teacher/map",), shape=(1, 1, maps[0].size)),
        Layer("teacher/all", "concat", (student.output.name, "teacher/features", "teacher/cells")),
    ]
    return student.with_layers([*student.layers[:-1], *heads])


def _loss(targets: Targets) -> Any:
    classes, features = targets.logits.shape[1], targets.features.shape[1]

    def loss(wanted: Any, given: Any) -> Any:
        soft, truth, rest = wanted[:, :classes], wanted[:, classes : 2 * classes], wanted[:, 2 * classes :]
        logits, guessed = given[:, :classes], given[:, classes:]
        errors = ops.square(guessed - ops.where(ops.isnan(rest), ops.stop_gradient(guessed), rest))
        on_labels = -ops.sum(truth * ops.log_softmax(logits), 1)
        on_scores = -(TEMPERATURE**2) * ops.sum(soft * ops.log_softmax(logits / TEMPERATURE), 1)
        on_features, on_map = ops.mean(errors[:, :features], 1), ops.mean(errors[:, features:], 1)
        scores = LABEL_SHARE * on_labels + (1 - LABEL_SHARE) * on_scores
        return scores + FEATURE_WEIGHT * on_features + MAP_WEIGHT * on_map

    return loss
