"""What recovery trains on: augmented photos, each with the teacher's answer for it and its label."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.special import softmax

from edgeleaf_export.data.views import AUGMENTED, CLEAN, UNKNOWN, Sample, View, balanced
from edgeleaf_export.distillation.pacing import Batches
from edgeleaf_export.execution.teacher import GraphTeacher, Teacher, cached_logits
from edgeleaf_export.ir import Array
from edgeleaf_runtime.manifest import Resize

log = logging.getLogger(__name__)

BATCH = 16
TEMPERATURE = 2.0  # softens the teacher's answers, which are near certain on photos that it was trained on
LABEL_SHARE = 0.5


class DistillationSet:
    def __init__(self, teacher: Teacher, photos: Sequence[Sample], count: int) -> None:
        samples = balanced(photos, count)
        log.info("Running the teacher on %d training photos", len(samples))
        if isinstance(teacher, GraphTeacher):
            teacher = replace(teacher, rough=True)
        # The teacher sees the photo as it was taken. The student must give that answer however the photo
        # is degraded, so it learns the teacher's knowledge and not its fragility.
        self._logits = cached_logits(teacher, [View(sample) for sample in samples])
        soft, known = softmax(self._logits / TEMPERATURE, axis=1), np.array([each.truth for each in samples])
        truth = np.eye(len(teacher.labels))[np.where(known == UNKNOWN, soft.argmax(1), known)]
        self._targets = (LABEL_SHARE * truth + (1 - LABEL_SHARE) * soft).astype(np.float32)
        self._samples = [replace(sample, load=cache(sample.load)) for sample in samples]

    def __len__(self) -> int:
        return len(self._samples)

    def mixed(self, count: int, seed: int) -> tuple[list[View], Array]:
        """Views, two in three of them augmented, and the teacher's logits for their photos."""
        views = [
            View(sample, AUGMENTED if index % 3 else CLEAN, (seed << 32) + index)
            for index, sample in enumerate(self._samples[:count])
        ]
        return views, self._logits[:count]

    def batches(self, size: Resize, seed: int) -> Batches:
        count = len(self._samples)

        @cache
        def order(epoch: int) -> Array:
            return np.random.default_rng([seed, epoch]).permutation(count)

        def batch(step: int) -> tuple[Array, Array]:
            turns = range(step * BATCH, (step + 1) * BATCH)
            chosen = [order(turn // count)[turn % count] for turn in turns]
            views = (
                View(self._samples[at], AUGMENTED, (seed << 32) + turn)
                for at, turn in zip(chosen, turns, strict=True)
            )
            return np.stack([view.pixels(size) for view in views]), self._targets[chosen]

        return batch
