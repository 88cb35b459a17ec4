"""Which rungs of the ladder the search trains, given how each one is judged."""

from types import SimpleNamespace

import pytest

from edgeleaf_export import search
from edgeleaf_export.candidates import Candidate
from edgeleaf_export.costs import Costs
from edgeleaf_export.gate import LIKELY_MET, Estimate, Judgement
from edgeleaf_export.options import Options
from tiny import dense_net

PASS, NEAR, CLEAR = 0.0, 1.5, 5.0  # points, each give or take 1


@pytest.mark.parametrize(
    ("rungs", "drops", "trained"),
    [
        (6, [PASS], ["5"]),  # it is small enough already
        (6, [NEAR, PASS], ["5", "4"]),
        (6, [NEAR, NEAR, NEAR], ["5", "4", "2"]),
        (6, [CLEAR, CLEAR, PASS], ["5", "2", "1"]),
        (2, [CLEAR, NEAR, PASS], ["1", "0", "0 again"]),
    ],
)
def test_a_miss_moves_up_the_ladder(rungs, drops, trained, monkeypatch):
    graph, drops, seen = dense_net(), iter(drops), []

    def finalist(_self, name, stages, _share):
        seen.append(stages[0][0] + " again" * (len(stages) > 1))
        return Candidate(name, (*stages, (search.RECOVERED, graph), ("int8", graph)), {"litert": next(drops)})

    def judge(points, _tried):
        return Judgement(LIKELY_MET, "", points == PASS, Estimate(points, 1), 0, 0, {}, {})

    monkeypatch.setattr(search.Search, "_ladder", lambda _: [((str(rung), graph),) for rung in range(rungs)])
    monkeypatch.setattr(search.Search, "_finalist", finalist)
    evidence, tools = SimpleNamespace(reference=graph, judge=judge), search.Tools(None, Costs(), None)
    search.Search(evidence, Options(prune="auto"), tools, ("start", graph), is_student=False).finalists()
    assert seen == trained
