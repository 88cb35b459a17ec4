"""The preprocessing that a network was trained with, from what is stated, its graph, and its answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from edgeleaf_export.frontends.about import TEACHABLE, ULTRALYTICS
from edgeleaf_export.frontends.network import Network
from edgeleaf_export.frontends.preprocessing import scales
from edgeleaf_export.frontends.preprocessing.fitting import fitted
from edgeleaf_export.frontends.preprocessing.hints import scale_inside, scales_twice
from edgeleaf_export.frontends.preprocessing.overrides import PreprocessingOverrides
from edgeleaf_export.frontends.preprocessing.racing import race
from edgeleaf_export.frontends.preprocessing.scales import IMAGENET, SCALES, SIGNED, UNIT, Fit, Preprocessing
from edgeleaf_export.frontends.preprocessing.trial import PER_CLASS, RACED, SURVEY, Trial
from edgeleaf_runtime.errors import InputError

MAKERS = {
    TEACHABLE: PreprocessingOverrides(scale=SIGNED, channels="rgb", fit=Fit("crop")),
    ULTRALYTICS: PreprocessingOverrides(scale=UNIT, channels="rgb", filter="bilinear", fit=Fit("crop")),
}
VALUES = ("scale", "channels")
RESIZING = (("filter",), ("fit",))
STEPS = (VALUES, *RESIZING, VALUES)
# Head starts, in shares of the photos: what a candidate must win by to overrule each kind of expectation.
STATED, IN_GRAPH, USUAL, LAYOUT = 0.15, 0.05, 0.02, 0.002
# Tied candidates are worth a question when they answer differently on this share of the photos. A usual way
# to resize is a sound guess, and no scale is.
DIFFERENT_VALUES, DIFFERENT_RESIZING = 0.1, 0.25
CLOSE = 1.0  # standard errors: a candidate that is further behind is not worth one
POOR = 0.7
ONE_CLASS = (
    f"Photos of one class do not show this model's scale. State it with --scale ({', '.join(SCALES)}), "
    "or add photos of another class."
)


@dataclass(frozen=True)
class Finding:
    preprocessing: Preprocessing
    doubt: str = ""  # a question for the user, if the photos leave one
    tied: bool = False  # whether a fitted scale did as well as this named one


@dataclass(frozen=True)
class Finder:
    network: Network
    overrides: PreprocessingOverrides

    @cached_property
    def maker(self) -> PreprocessingOverrides:
        return MAKERS.get(self.network.about.maker, PreprocessingOverrides())

    @cached_property
    def in_graph(self) -> PreprocessingOverrides:
        scale = scale_inside(self.network.graph)
        return PreprocessingOverrides(scale=scale, channels="rgb" if scale else None)

    @cached_property
    def expected(self) -> Preprocessing:
        """The best guess without photos."""
        layout = IMAGENET if self.network.channels_first and not self.network.grey else UNIT
        scale = self.overrides.scale or self.in_graph.scale or self.maker.scale or layout
        guess = Preprocessing(scale, "rgb" if self.network.grey else scale.channels)
        guess = replace(guess, filter=self.maker.filter or guess.filter, fit=self.maker.fit or guess.fit)
        return replace(
            guess, **{aspect: getattr(self.overrides, aspect) for aspect in self.overrides.aspects}
        )

    def refuse_scaling_twice(self, trial: Trial | None) -> None:
        """Unless the photos show that the model was trained so, which is a common slip."""
        inside, stated = self.in_graph.scale, self.expected
        if inside is None or not scales_twice(self.network.graph, stated):
            return
        once = replace(stated, scale=inside, channels=self.overrides.channels or "rgb")
        if not trial or once in race(trial, {once: IN_GRAPH, stated: 0.0}, RACED):
            raise InputError(
                f"The model takes {inside.name} values and rescales them itself, so {stated.scale} would "
                "scale them twice. Leave it out."
                + ("" if trial else " If it really was trained so, add --data PHOTOS, which will show it.")
            )

    def without_photos(self) -> Preprocessing:
        if not (self.overrides.scale or self.in_graph.scale):
            raise InputError(
                "The model does not say how its pixels are scaled, and there are no training photos to try. "
                f"State it with --scale ({', '.join(SCALES)}) or --mean and --std, or add --data PHOTOS."
            )
        return self.expected

    def on_photos(self, trial: Trial, any_order: bool = False) -> Finding:
        found = self._descend(trial, self.expected, any_order)
        grainy = replace(found.preprocessing, filter="nearest")
        # A model that needs its grain can be so lost without it that no scale stands out.
        if grainy != found.preprocessing and trial.right(found.preprocessing).mean() < POOR:
            other = self._descend(trial, grainy, any_order)
            if other.preprocessing != found.preprocessing:
                pair = {found.preprocessing: STATED, other.preprocessing: 0.0}
                return found if found.preprocessing in race(trial, pair, SURVEY, any_order) else other
        return found

    def refitted(self, trial: Trial, found: Finding) -> Finding:
        """With a mean and deviation of the model's own, where nothing vouches for the usual ones."""
        usual = found.preprocessing
        if self.overrides.scale or usual.scale == self.in_graph.scale:
            return found
        best, tied = fitted(trial, usual, self.overrides.channels)
        return replace(found, tied=tied) if best == usual else self._descend(trial, best, False, RESIZING)

    def shown(self, trial: Trial, best: Preprocessing, aspect: str) -> bool:
        """Whether the photos chose this aspect: against the usual resizing, or else against every other."""
        if aspect not in VALUES and not _agree(best, self.expected, [aspect]):
            return True
        if aspect == "scale" and not best.scale.name:  # a fit is only taken if it wins
            return True
        candidates = self._candidates(best, VALUES if aspect in VALUES else (aspect,))
        candidates = [each for each in candidates if each.unlike(best) == (aspect,)]
        pairs = (race(trial, {best: 0.0, each: 0.0}, SURVEY) for each in candidates)
        return bool(candidates) and all(list(unbeaten) == [best] for unbeaten in pairs)

    def _descend(
        self, trial: Trial, start: Preprocessing, any_order: bool, steps: Sequence[tuple[str, ...]] = STEPS
    ) -> Finding:
        """One aspect at a time. The values are raced again if the photos that they won on have changed."""
        doubts, best = {}, start
        for step in steps:
            found = self._step(trial, best, step, any_order)
            best, doubts[step] = found.preprocessing, found.doubt
        return Finding(best, next(filter(None, doubts.values()), ""))

    def _step(self, trial: Trial, start: Preprocessing, step: tuple[str, ...], any_order: bool) -> Finding:
        candidates, alone = self._candidates(start, step), len(trial.classes) == 1
        if alone:  # such photos cannot overrule anything: a model that is stuck on their class gets all right
            candidates = self._trusted(candidates, step)
        most = max(RACED, PER_CLASS * len(trial.classes)) if step == VALUES else SURVEY
        behind = race(trial, {each: self._head_start(each, step) for each in candidates}, most, any_order)
        tied = self._trusted(list(behind), step)
        if step != VALUES:
            tied.sort(key=lambda each: not _agree(each, self.expected, step))
        if step != VALUES or not alone:
            close = [each for each in tied[1:] if behind[each] - behind[tied[0]] < CLOSE]
            limit = DIFFERENT_VALUES if step == VALUES else DIFFERENT_RESIZING
            return Finding(tied[0], _doubt(trial, tied[0], close, most, limit))
        best, *others = [each for each in tied if each.channels == each.scale.channels] or tied
        if self.overrides.scale or self.in_graph.scale:
            return Finding(best)
        # Candidates that answer alike on one class may well differ on the others.
        stuck = (trial.on_drawn_leaves(best).argmax(1) == trial.classes[0]).all()
        return Finding(best, ONE_CLASS if others or stuck else "")

    def _candidates(self, start: Preprocessing, step: tuple[str, ...]) -> list[Preprocessing]:
        if step == VALUES:
            grey = self.network.grey  # a mean for each colour, or their order, means nothing to it
            named = [scale for scale in SCALES.values() if not grey or len(scale.mean) == 1]
            return [
                replace(start, scale=scale, channels=order)
                for scale in dict.fromkeys([self.expected.scale, *named, start.scale])
                for order in ([self.expected.channels] if grey else scales.CHANNELS)
            ]
        if step == ("filter",):
            return [replace(start, filter=name) for name in (self.expected.filter, *scales.COMMON_FILTERS)]
        return [replace(start, fit=fit) for fit in (self.expected.fit, *scales.COMMON_FITS)]

    def _head_start(self, candidate: Preprocessing, step: tuple[str, ...]) -> float:
        stated = STATED * _bears_out(candidate, self.overrides, step)
        if step != VALUES:
            return stated or USUAL * _agree(candidate, self.expected, step)
        usual = USUAL * (candidate.channels == candidate.scale.channels)
        usual += LAYOUT * (candidate.scale == self.expected.scale)
        in_graph = not self.overrides.scale and _bears_out(candidate, self.in_graph, step)
        return stated + IN_GRAPH * in_graph + usual

    def _trusted(self, candidates: list[Preprocessing], step: tuple[str, ...]) -> list[Preprocessing]:
        """Of equals, those that the user vouches for, then the graph, and then the file's maker."""
        for witness in self.overrides, self.in_graph, self.maker:
            candidates = [each for each in candidates if _bears_out(each, witness, step)] or candidates
        return candidates


def _bears_out(candidate: Preprocessing, witness: PreprocessingOverrides, step: Sequence[str]) -> bool:
    spoken = [aspect for aspect in step if aspect in witness.aspects]
    return bool(spoken) and _agree(candidate, witness, spoken)


def _agree(one: Preprocessing, other: Preprocessing | PreprocessingOverrides, aspects: Sequence[str]) -> bool:
    return all(getattr(one, aspect) == getattr(other, aspect) for aspect in aspects)


def _doubt(trial: Trial, best: Preprocessing, others: list[Preprocessing], count: int, limit: float) -> str:
    for other in others:
        changed = trial.logits(best, count).argmax(1) != trial.logits(other, count).argmax(1)
        if changed.mean() > limit and changed.sum() > 1:
            aspects = best.unlike(other)
            return (
                f"The training photos cannot tell {best.options(aspects)} from {other.options(aspects)}, yet "
                f"the two answer differently on {changed.mean():.0%} of them. State the one that "
                "the model was trained with, or give more photos of more classes."
            )
    return ""
