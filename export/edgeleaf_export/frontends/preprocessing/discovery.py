"""The convention that a network was trained with, from what is stated, its graph, and its answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edgeleaf_export import Array
from edgeleaf_export.frontends.files import Network
from edgeleaf_export.frontends.preprocessing import scales as conventions
from edgeleaf_export.frontends.preprocessing.fitting import fitted
from edgeleaf_export.frontends.preprocessing.hints import scale_inside, scales_twice
from edgeleaf_export.frontends.preprocessing.overrides import PreprocessingOverrides
from edgeleaf_export.frontends.preprocessing.racing import race
from edgeleaf_export.frontends.preprocessing.scales import IMAGENET, SCALES, UNIT, Preprocessing
from edgeleaf_export.frontends.preprocessing.trial import Trial
from edgeleaf_runtime.errors import InputError

VALUES = ("scale", "channels")
RESIZING = (("filter",), ("fit",))
STEPS = (VALUES, *RESIZING, VALUES)
# Head starts, in shares of the photos: what a rival must win by to overrule each kind of expectation.
STATED, IN_GRAPH, USUAL, LAYOUT = 0.15, 0.05, 0.02, 0.002
# Tied rivals are worth a question when they answer differently on this share of the photos. A usual way to
# resize is a sound guess, and no scale is.
DIFFERENT_VALUES, DIFFERENT_RESIZING = 0.1, 0.25
CLOSE = 1.0  # standard errors: a rival that is further behind is not worth one
SURVEY = 96  # photos, for an accuracy or a way to resize
POOR = 0.7
ONE_CLASS = (
    f"Photos of one class do not show this model's scale. State it with --scale ({', '.join(SCALES)}), "
    "or add photos of another class."
)


@dataclass(frozen=True)
class Finding:
    convention: Preprocessing
    doubt: str = ""  # a question for the user, if the photos leave one


@dataclass(frozen=True)
class Finder:
    network: Network
    stated: PreprocessingOverrides
    maker: PreprocessingOverrides = PreprocessingOverrides()  # noqa: RUF009 (it is frozen)

    @cached_property
    def in_graph(self) -> PreprocessingOverrides:
        scale = scale_inside(self.network.graph)
        return PreprocessingOverrides(scale=scale, channels="rgb" if scale else None)

    @cached_property
    def expected(self) -> Preprocessing:
        """The best guess without photos."""
        layout = IMAGENET if self.network.channels_first and not self.network.grey else UNIT
        scale = self.stated.scale or self.in_graph.scale or self.maker.scale or layout
        guess = Preprocessing(scale, "rgb" if self.network.grey else scale.channels)
        guess = replace(guess, filter=self.maker.filter or guess.filter, fit=self.maker.fit or guess.fit)
        return replace(guess, **{aspect: getattr(self.stated, aspect) for aspect in self.stated.aspects})

    def refuse_scaling_twice(self, trial: Trial | None) -> None:
        """Unless the photos show that the model was trained so, which is a common slip."""
        inside, stated = self.in_graph.scale, self.expected
        if inside is None or not scales_twice(self.network.graph, stated):
            return
        once = replace(stated, scale=inside, channels=self.stated.channels or "rgb")
        if not trial or once in race(trial, {once: IN_GRAPH, stated: 0.0}, len(trial.photos)):
            raise InputError(
                f"The model takes {inside.name} values and rescales them itself, so {stated.scale} would "
                "scale them twice. Leave it out."
                + ("" if trial else " If it really was trained so, add --data PHOTOS, which will show it.")
            )

    def without_photos(self) -> Preprocessing:
        if not (self.stated.scale or self.in_graph.scale):
            raise InputError(
                "The model does not say how its pixels are scaled, and there are no training photos to try. "
                f"State it with --scale ({', '.join(SCALES)}) or --mean and --std, or add --data PHOTOS."
            )
        return self.expected

    def on_photos(self, trial: Trial, any_order: bool = False) -> Finding:
        found = self._descend(trial, self.expected, any_order)
        grainy = replace(found.convention, filter="nearest")
        # A model that needs its grain can be so lost without it that no scale stands out.
        if grainy != found.convention and accuracy(trial, found.convention) < POOR:
            other = self._descend(trial, grainy, any_order)
            if other.convention != found.convention:
                pair = {found.convention: STATED, other.convention: 0.0}
                return found if found.convention in race(trial, pair, SURVEY, any_order) else other
        return found

    def refitted(self, trial: Trial, found: Finding) -> Finding:
        """With a mean and deviation of the model's own, where nothing vouches for the usual ones."""
        usual = found.convention
        if self.stated.scale or usual.scale == self.in_graph.scale:
            return found
        best = fitted(trial, usual, self.network.grey, self.stated.channels)
        return found if best == usual else self._descend(trial, best, False, RESIZING)

    def shown(self, trial: Trial, best: Preprocessing, aspect: str) -> bool:
        """Whether the photos chose this aspect: against the usual resizing, or else against every rival."""
        if aspect not in VALUES and not _agree(best, self.expected, [aspect]):
            return True
        if aspect == "scale" and not best.scale.name:  # a fit is only taken if it wins
            return True
        rivals = self._rivals(best, VALUES if aspect in VALUES else (aspect,))
        rivals = [rival for rival in rivals if rival.unlike(best) == (aspect,)]
        pairs = (race(trial, {best: 0.0, rival: 0.0}, SURVEY) for rival in rivals)
        return bool(rivals) and all(list(unbeaten) == [best] for unbeaten in pairs)

    def _descend(
        self, trial: Trial, start: Preprocessing, any_order: bool, steps: Sequence[tuple[str, ...]] = STEPS
    ) -> Finding:
        """One aspect at a time. The values are raced again if the photos that they won on have changed."""
        doubts, best = {}, start
        for step in steps:
            found = self._step(trial, best, step, any_order)
            best, doubts[step] = found.convention, found.doubt
        return Finding(best, next(filter(None, doubts.values()), ""))

    def _step(self, trial: Trial, start: Preprocessing, step: tuple[str, ...], any_order: bool) -> Finding:
        rivals, alone = self._rivals(start, step), len(trial.classes) == 1
        if alone:  # such photos cannot overrule anything: a model that is stuck on their class gets all right
            rivals = self._trusted(rivals, step)
        most = len(trial.photos) if step == VALUES else SURVEY
        behind = race(trial, {rival: self._head_start(rival, step) for rival in rivals}, most, any_order)
        tied = self._trusted(list(behind), step)
        if step != VALUES:
            tied.sort(key=lambda rival: not _agree(rival, self.expected, step))
        if step != VALUES or not alone:
            close = [rival for rival in tied[1:] if behind[rival] - behind[tied[0]] < CLOSE]
            limit = DIFFERENT_VALUES if step == VALUES else DIFFERENT_RESIZING
            return Finding(tied[0], _doubt(trial, tied[0], close, most, limit))
        best, *others = [rival for rival in tied if rival.channels == rival.scale.channels] or tied
        if self.stated.scale or self.in_graph.scale:
            return Finding(best)
        # Rivals that answer alike on one class may well differ on the others.
        stuck = (trial.on_drawn_leaves(best).argmax(1) == trial.classes[0]).all()
        return Finding(best, ONE_CLASS if others or stuck else "")

    def _rivals(self, start: Preprocessing, step: tuple[str, ...]) -> list[Preprocessing]:
        if step == VALUES:
            grey = self.network.grey  # a mean for each colour, or their order, means nothing to it
            scales = [scale for scale in SCALES.values() if not grey or len(scale.mean) == 1]
            return [
                replace(start, scale=scale, channels=order)
                for scale in dict.fromkeys([self.expected.scale, *scales, start.scale])
                for order in ([self.expected.channels] if grey else conventions.CHANNELS)
            ]
        if step == ("filter",):
            return [
                replace(start, filter=name) for name in (self.expected.filter, *conventions.COMMON_FILTERS)
            ]
        return [replace(start, fit=fit) for fit in (self.expected.fit, *conventions.COMMON_FITS)]

    def _head_start(self, rival: Preprocessing, step: tuple[str, ...]) -> float:
        stated = STATED * _bears_out(rival, self.stated, step)
        if step != VALUES:
            return stated or USUAL * _agree(rival, self.expected, step)
        usual = USUAL * (rival.channels == rival.scale.channels) + LAYOUT * (
            rival.scale == self.expected.scale
        )
        in_graph = not self.stated.scale and _bears_out(rival, self.in_graph, step)
        return stated + IN_GRAPH * in_graph + usual

    def _trusted(self, rivals: list[Preprocessing], step: tuple[str, ...]) -> list[Preprocessing]:
        """Of equals, those that the user vouches for, then the graph, and then the file's maker."""
        for witness in self.stated, self.in_graph, self.maker:
            rivals = [rival for rival in rivals if _bears_out(rival, witness, step)] or rivals
        return rivals


def _bears_out(rival: Preprocessing, witness: PreprocessingOverrides, step: Sequence[str]) -> bool:
    spoken = [aspect for aspect in step if aspect in witness.aspects]
    return bool(spoken) and _agree(rival, witness, spoken)


def _agree(one: Preprocessing, other: Preprocessing | PreprocessingOverrides, aspects: Sequence[str]) -> bool:
    return all(getattr(one, aspect) == getattr(other, aspect) for aspect in aspects)


def _doubt(trial: Trial, best: Preprocessing, others: list[Preprocessing], count: int, limit: float) -> str:
    def answers(rival: Preprocessing) -> Array:
        return np.asarray(trial.logits(rival, count).argmax(1))

    for other in others:
        changed = answers(best) != answers(other)
        if changed.mean() > limit and changed.sum() > 1:
            aspects = best.unlike(other)
            return (
                f"The training photos cannot tell {best.options(aspects)} from {other.options(aspects)}, yet "
                f"the two answer differently on {changed.mean():.0%} of them. State the one that "
                "the model was trained with, or give more photos of more classes."
            )
    return ""


def accuracy(trial: Trial, convention: Preprocessing) -> float:
    return float(np.mean(trial.logits(convention, SURVEY).argmax(1) == trial.truth[:SURVEY]))
