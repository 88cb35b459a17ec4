"""The photos that an export works from, and what the reference makes of them."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from edgeleaf_export.degradations import FIELD
from edgeleaf_export.drawn_leaves import draw_leaves
from edgeleaf_export.gate import CLEAN, UNKNOWN, Estimate, Judgement, Trial, judge
from edgeleaf_export.graph import Array, Graph
from edgeleaf_export.running import Runner, pooled, roughly_pooled
from edgeleaf_export.storage import graph_to_bytes
from edgeleaf_export.views import RETAKE, Sample, Splits, View, balanced, field_mix, over, render
from edgeleaf_runtime.photo import prepare

log = logging.getLogger(__name__)

Remember = Callable[[str, Callable[[], bytes]], bytes]  # a store on disk: key, and how to make the value

# However many photos there are, the work is bounded by these.
MAX_VAL = 1024
CLEAN_VIEWS = 768  # retakes fill up to this
MAX_RETAKES = 4
FIELD_VIEWS = 96  # of each kind
DRAWN = 64


def drawn_splits() -> Splits:
    """Stands in for photos where there are none. It has no labels, so it measures no accuracy."""
    leaves = [
        Sample(partial(prepare, image), UNKNOWN, f"drawn {number}")
        for number, image in enumerate(draw_leaves(3 * DRAWN, seed=0))
    ]
    return Splits(leaves[:DRAWN], leaves[DRAWN:], ())


@dataclass(frozen=True)
class Evidence:
    reference: Graph
    labels: tuple[str, ...]
    splits: Splits
    budget: float
    remember: Remember

    @property
    def labelled(self) -> bool:
        return self.splits.val[0].truth != UNKNOWN

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(graph_to_bytes(self.reference)).hexdigest()

    @cached_property
    def _reference(self) -> Runner:
        return pooled(self.reference, [self.reference.output.name])

    @cached_property
    def _rough_reference(self) -> Runner:
        return roughly_pooled(self.reference, [self.reference.output.name])

    def answers(self, views: Sequence[View], rough: bool = False) -> Array:
        """The reference's logits. They are the slowest thing here, so they are kept between exports.

        `rough` ones will do for teaching, and never for judging.
        """

        def run(photos: Array) -> Array:
            key = f"{self.fingerprint} {rough} {hashlib.sha256(photos.data).hexdigest()}"
            data = self.remember(
                key, lambda: (self._rough_reference if rough else self._reference)(photos).tobytes()
            )
            return np.frombuffer(data, np.float32).reshape(len(photos), -1)

        return over(views, self.reference.input, run)

    def calibration(self, graph: Graph, count: int, seed: int = 0) -> Array:
        return render(field_mix(self.splits.train, count, seed), graph.input)

    @cached_property
    def _held_out(self) -> tuple[list[View], list[int]]:
        """The gate's views, and the photo that each is of."""
        photos = balanced(self.splits.val, MAX_VAL)
        kinds = [CLEAN] * len(photos)
        if self.labelled:
            kinds += [RETAKE] * min(CLEAN_VIEWS - len(photos), MAX_RETAKES * len(photos))
            kinds += [kind for kind in FIELD for _ in range(min(FIELD_VIEWS, len(photos)))]
        sources = [index % len(photos) for index in range(len(kinds))]
        return [
            View(photos[at], kind, seed) for seed, (at, kind) in enumerate(zip(sources, kinds, strict=True))
        ], sources

    @cached_property
    def _trial(self) -> Trial:
        views, sources = self._held_out
        log.info("Running the reference on %d held-out views", len(views))
        kinds = [CLEAN if view.kind == RETAKE else view.kind for view in views]
        truth = [view.sample.truth for view in views]
        return Trial(self.answers(views), np.array(truth), np.array(sources), np.array(kinds))

    def sit(self, graph: Graph, runners: Sequence[Runner]) -> list[Array]:
        """What each runner of this graph answers on the gate's views."""
        both = over(
            self._held_out[0], graph.input, lambda photos: np.stack([run(photos) for run in runners], 1)
        )
        return list(both.swapaxes(0, 1))

    def glance(self, graph: Graph, run: Runner) -> Estimate:
        """The drop on the validation photos alone, for ranking models that are not worth the whole gate."""
        trial, count = self._trial, min(len(self.splits.val), MAX_VAL)
        part = Trial(trial.reference[:count], trial.truth[:count], trial.photo[:count], trial.kind[:count])
        return judge(part, over(self._held_out[0][:count], graph.input, run), self.labels, self.budget).drop

    def judge(self, logits: Array, tried: int = 1) -> Judgement:
        return judge(self._trial, logits, self.labels, self.budget, tried)
