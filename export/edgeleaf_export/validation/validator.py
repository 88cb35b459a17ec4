"""The gate's views of the validation photos, and the reference's answers on them."""

import logging
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np

from edgeleaf_export.data.augmentations import FIELD
from edgeleaf_export.data.data_set import DataSet
from edgeleaf_export.data.views import CLEAN, RETAKE, View, balanced, over
from edgeleaf_export.execution.runners import Runner
from edgeleaf_export.execution.teacher import Teacher, cached_logits
from edgeleaf_export.validation.gate import Estimate, Judgement, Trial, judge
from edgeleaf_runtime.manifest import Resize

log = logging.getLogger(__name__)

# However many photos there are, the work is bounded by these.
MAX_VAL = 1024
CLEAN_VIEWS = 768  # retakes fill up to this
MAX_RETAKES = 4
FIELD_VIEWS = 96  # of each kind


def gate_views(data: DataSet) -> list[View]:
    photos = balanced(data.val, MAX_VAL)
    kinds = [CLEAN] * len(photos)
    if data.labelled:
        kinds += [RETAKE] * min(CLEAN_VIEWS - len(photos), MAX_RETAKES * len(photos))
        kinds += [kind for kind in FIELD for _ in range(min(FIELD_VIEWS, len(photos)))]
    return [View(photos[seed % len(photos)], kind, seed) for seed, kind in enumerate(kinds)]


@dataclass(frozen=True)
class Validator:
    reference: Teacher
    data: DataSet
    budget: float

    def evaluate(self, runners: Sequence[Runner], size: Resize, tried: int = 1) -> list[Judgement]:
        """The verdict on each runner of one model. `tried` counts the models judged so far, with this one."""
        trial = self._trial
        logits = over(self._views, size, lambda photos: np.stack([run(photos) for run in runners], 1))
        return [
            judge(trial, each, self.reference.labels, self.budget, tried) for each in logits.swapaxes(0, 1)
        ]

    def quick_evaluate(self, run: Runner, size: Resize) -> Estimate:
        """The drop on the unaltered photos alone, for ranking models that are not worth the whole gate."""
        count = min(len(self.data.val), MAX_VAL)
        part = Trial(*(column[:count] for column in astuple(self._trial)))
        return judge(part, over(self._views[:count], size, run), self.reference.labels, self.budget).drop

    @cached_property
    def _views(self) -> list[View]:
        return gate_views(self.data)

    @cached_property
    def _trial(self) -> Trial:
        views = self._views
        log.info("Running the reference on %d held-out views", len(views))
        truth, photos = [view.sample.truth for view in views], np.arange(len(views))
        kinds = np.array([CLEAN if view.kind == RETAKE else view.kind for view in views])
        logits = cached_logits(self.reference, views)
        return Trial(logits, np.array(truth), photos % min(len(self.data.val), MAX_VAL), kinds)
