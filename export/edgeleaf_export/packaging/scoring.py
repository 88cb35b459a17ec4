"""Run a written model as the runtime does, and count how far its answers can be trusted."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from edgeleaf_export.data.views import View, over
from edgeleaf_export.execution.runners import all_outputs
from edgeleaf_export.ir import Array
from edgeleaf_export.packaging.report import Score, Trust
from edgeleaf_export.rejection.calibration import calibration_error
from edgeleaf_export.validation.statistics import paired_drop
from edgeleaf_runtime.answers import Prediction, answer, fault_in, is_healthy
from edgeleaf_runtime.manifest import Manifest


def score(truth: Array, reference: Array, answers: Array) -> Score:
    """`reference` and `answers` name a class for each photo, as `truth` does."""
    before, after, same = reference == truth, answers == truth, answers == reference
    reference_accuracy, accuracy, agreement = (100 * float(each.mean()) for each in (before, after, same))
    return Score(len(truth), reference_accuracy, accuracy, agreement, paired_drop(before, after))


def predictions(
    engine: str, files: Sequence[bytes], manifest: Manifest, views: Sequence[View]
) -> list[Prediction]:
    outputs, classes, limits = all_outputs(engine, files), len(manifest.labels), manifest.unsure

    def predict(pixels: Array, row: list[float]) -> Prediction:
        familiarity = row[classes] if len(row) > classes else None
        return answer(
            manifest.labels, row[:classes], familiarity, fault_in(pixels, familiarity, limits), limits
        )

    def run(photos: Array) -> Array:
        return np.array(list(map(predict, photos, outputs(photos).tolist(), strict=True)), object)

    return list(over(views, manifest.input, run))


def trust_in(answers: Sequence[Prediction], truth: Sequence[str]) -> Trust:
    right = np.array([each.label == label for each, label in zip(answers, truth, strict=True)])
    sure = np.array([not each.unsure for each in answers])
    cleared = sure & [is_healthy(each.label) for each in answers]
    diseased = ~np.array([is_healthy(label) for label in truth])
    can_clear = any(map(is_healthy, answers[0].probabilities)) and diseased.any()
    return Trust(
        photos=len(answers),
        accuracy=100 * float(right.mean()),
        unsure=100 * float((~sure).mean()),
        reasons=dict(Counter(each.reason for each in answers if each.reason).most_common()),
        sure_accuracy=100 * float(right[sure].mean()) if sure.any() else None,
        called_healthy=100 * float(cleared[diseased].mean()) if can_clear else None,
        calibration_error=calibration_error(np.array([each.confidence for each in answers]), right),
    )
