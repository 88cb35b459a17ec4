"""Rejection a finished model's familiarity, thresholds and temperature, on the user's leaves alone."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import softmax

from edgeleaf_export.data.data_set import DataSet
from edgeleaf_export.data.synthetic_outliers import make_outliers
from edgeleaf_export.data.views import View, balanced, field_mix, over, render
from edgeleaf_export.execution.runners import Runner, all_outputs, log_of, written
from edgeleaf_export.ir import Array, Graph
from edgeleaf_export.rejection.calibration import fit_temperature, with_temperature
from edgeleaf_export.rejection.familiarity import Branch, distance_branch, features_of, finished
from edgeleaf_runtime.answers import brightness, sharpness
from edgeleaf_runtime.manifest import Thresholds

WORK = 5e11  # multiply-adds to spend on the training views, within the bounds below
FEWEST_VIEWS, MOST_VIEWS = 384, 1024
VIEWS_OF_EACH = 8  # at most: more views of one photo say little that is new
QUICK_VAL, OUTLIERS = 128, 100
ORDINARY = 0.98  # the share of validation leaves that mark out what is ordinary
LOOK_UP_TO = 0.7  # a little above the threshold, where a dark or shaken photo may still be
TOTAL_BLUR = 1 / 16  # the lowest sharpness that there is


@dataclass(frozen=True)
class Rejection:
    """What lets a model be unsure. The defaults are for one that came with no photos."""

    branch: Branch = ()
    thresholds: Thresholds = field(default_factory=Thresholds)
    temperature: float = 1.0

    def applied(self, graph: Graph) -> Graph:
        return replace(with_temperature(graph, self.temperature), familiarity=self.branch)


def fit_rejection(graph: Graph, data: DataSet, most_bytes: float = np.inf) -> Rejection:
    """Training leaves say what is familiar, and validation leaves how far new ones stray from them."""
    count = int(np.clip(WORK / max(graph.multiply_adds, 1), FEWEST_VIEWS, MOST_VIEWS))
    branch = _branch(graph, data, count, most_bytes)
    views = [View(sample) for sample in balanced(data.val, count)]
    outputs = _runner(graph, branch)

    def measure(photos: Array) -> Array:
        looks = [(brightness(photo), sharpness(photo), sharpness(photo.swapaxes(0, 1))) for photo in photos]
        return np.column_stack([outputs(photos), looks])

    *columns, distance, light, across, down = over(views, graph.input, measure).T
    logits = log_of(np.column_stack(columns))
    temperature = fit_temperature(logits, np.array([view.sample.truth for view in views]))
    seen = {sample.truth for sample in data.train}
    output = with_temperature(graph, temperature).output
    confidence = softmax(logits / temperature, axis=1).max(1)
    return Rejection(
        finished(branch, _limit(distance), output, len(columns), seen),
        _thresholds(light, across, down, confidence, every_class=len(seen) == len(columns)),
        temperature,
    )


def outliers_caught(graph: Graph, data: DataSet) -> float:
    """The share of synthetic outliers, 0 to 1, that a quickly fitted familiarity rejects."""
    outputs = _runner(graph, _branch(graph, data, FEWEST_VIEWS))
    photos = render([View(sample) for sample in balanced(data.val, QUICK_VAL)], graph.input)
    outliers = make_outliers(photos[np.arange(OUTLIERS) % len(photos)])
    return float((outputs(outliers)[:, -1] > _limit(outputs(photos)[:, -1])).mean())


def _branch(graph: Graph, data: DataSet, count: int, most_bytes: float = np.inf) -> Branch:
    views = field_mix(data.train, min(count, VIEWS_OF_EACH * len(data.train)))
    return distance_branch(graph, over(views, graph.input, features_of(graph)).astype(np.float64), most_bytes)


def _limit(distances: Array) -> float:
    """Past the far validation leaves, by a margin that grows with their spread and their scarcity."""
    middle, far = np.quantile(distances, [0.5, ORDINARY]) + 1e-6
    return float(far * (far / middle) ** 0.2 * (1 + 4 / len(distances)))


def _thresholds(light: Array, across: Array, down: Array, confidence: Array, every_class: bool) -> Thresholds:
    """Well outside what the validation leaves show, but for the last, which costs one in 200."""
    dim, soft = (float(np.quantile(each, 1 - ORDINARY)) for each in (light, np.minimum(across, down)))
    return Thresholds(
        look_up_to=LOOK_UP_TO if every_class else 1.0,
        # Where only unfamiliar photos are checked, darkness merely names the reason, so its bar can be high.
        dark_below=round((0.55 if every_class else 0.3) * dim),
        blurred_below=round(min(TOTAL_BLUR + 0.4 * (soft - TOTAL_BLUR), 0.08), 4),
        noise_above=round(max(1.2 * float(np.quantile(across, ORDINARY)), Thresholds.noise_above), 4),
        between_below=round(float(np.quantile(confidence, 0.005).clip(Thresholds.between_below, 0.6)), 4),
    )


def _runner(graph: Graph, branch: Branch) -> Runner:
    run = all_outputs(*written(replace(graph, familiarity=branch)))
    return lambda photos: run(photos).astype(np.float64)
