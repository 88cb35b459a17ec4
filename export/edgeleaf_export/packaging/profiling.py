"""Time the chosen model and the steps to it, for the report."""

from edgeleaf_export.data.data_set import DataSet
from edgeleaf_export.data.views import View, balanced, over
from edgeleaf_export.execution.runners import median_ms, on_engine
from edgeleaf_export.ir import Graph
from edgeleaf_export.packaging.report import Profile
from edgeleaf_export.targets.writers import WRITERS, first_engine

STAGE_PHOTOS = 256


def profiles(graphs: list[Graph], data: DataSet, half: bool, reference: Graph | None) -> dict[Graph, Profile]:
    """Each distinct graph on one engine, LiteRT if it can, all timed in turn."""
    engine = first_engine(graphs[0])
    files = {each: WRITERS[engine](each, half and each is not reference) for each in dict.fromkeys(graphs)}
    views = [View(sample) for sample in balanced(data.val, STAGE_PHOTOS)]

    def profile(graph: Graph, ms: float) -> Profile:
        accuracy = None
        if data.labelled:
            answers = over(views, graph.input, on_engine(engine, files[graph])).argmax(1)
            accuracy = 100 * float((answers == [view.sample.truth for view in views]).mean())
        return Profile("", graph.height, len(files[graph][0]) / 1e6, graph.multiply_adds, ms, accuracy)

    times = median_ms(engine, [(graph.input, model) for graph, model in files.items()])
    return dict(zip(files, map(profile, files, times, strict=True), strict=True))
