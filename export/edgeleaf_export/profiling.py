"""Measure the chosen model and the steps to it, for the report. Nothing here steers a choice."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from edgeleaf_export.candidates import WRITERS, Stage, first_engine
from edgeleaf_export.evidence import Evidence
from edgeleaf_export.graph import INPUT, Array, Graph
from edgeleaf_export.report import Profile, Score
from edgeleaf_export.running import on_engine
from edgeleaf_export.statistics import paired_drop
from edgeleaf_export.views import View, balanced, over
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.measuring.candidate import noise
from edgeleaf_runtime.measuring.job import SETTLE_SECONDS, Protocol
from edgeleaf_runtime.measuring.timing import time_in_turn

# edgeleaf bench times properly.
GLANCE = Protocol(warmup_runs=2, turn_runs=4, runs=12, seconds=0.0, settle_seconds=SETTLE_SECONDS)
STAGE_PHOTOS = 256


def median_ms(engine: str, models: Sequence[tuple[Graph, Sequence[bytes]]]) -> list[float]:
    calls = [
        partial(ENGINES[engine].load(files, 1), noise((1, *graph.shapes[INPUT]))) for graph, files in models
    ]
    return [float(np.median(samples)) for samples in time_in_turn(calls, GLANCE)]


def score(truth: Array, reference: Array, answers: Array) -> Score:
    """`reference` and `answers` name a class for each photo, as `truth` does."""
    rates = (
        100 * float(each.mean()) for each in (reference == truth, answers == truth, answers == reference)
    )
    return Score(
        len(truth), next(rates), next(rates), next(rates), paired_drop(reference == truth, answers == truth)
    )


def profiles(stages: Sequence[Stage], evidence: Evidence, half: bool) -> dict[Graph, Profile]:
    """Each distinct graph on one engine, LiteRT if it can, all timed in turn."""
    engine = first_engine(evidence.reference)
    names = {graph: name for name, graph in reversed(stages)}
    files = {graph: WRITERS[engine](graph, half and graph is not evidence.reference)[0] for graph in names}
    views = [View(sample) for sample in balanced(evidence.splits.val, STAGE_PHOTOS)]
    truth = np.array([view.sample.truth for view in views])

    def accuracy(graph: Graph) -> float | None:
        if not evidence.labelled:
            return None
        logits = over(views, graph.input, on_engine(engine, [files[graph]]))
        return 100 * float((logits.argmax(1) == truth).mean())

    times = median_ms(engine, [(graph, [files[graph]]) for graph in names])
    return {
        graph: Profile(name, graph.height, len(files[graph]) / 1e6, graph.multiply_adds, ms, accuracy(graph))
        for (graph, name), ms in zip(names.items(), times, strict=True)
    }
