"""Build, score and time edgeleaf and its peers. What is already done is kept, so a run can be resumed."""

import argparse
import os
from fnmatch import fnmatch
from pathlib import Path

from benchmarks.peers.building import build, discard
from benchmarks.peers.cases import CASES, REFERENCE
from benchmarks.peers.page import rewrite
from benchmarks.peers.results import gather
from benchmarks.peers.robustness import score_degraded
from benchmarks.peers.scoring import score
from benchmarks.peers.tables import in_full
from benchmarks.peers.timing import time_case
from benchmarks.peers.work import Work

STAGES = ("build", "score", "degraded", "time", "report")
PATHS = {"work": "build/benchmarks", "results": "benchmarks/results/peers.json", "page": "docs/benchmarks.md"}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.peers", description=__doc__)
    parser.add_argument("rows", nargs="*", default=["*"], help="CASE/ROW patterns, such as '*/edgeleaf-*'")
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=STAGES)
    parser.add_argument("--rebuild", action="store_true", help="first throw away the chosen rows")
    parser.add_argument("--list", action="store_true", help="only show the chosen rows")
    for name, default in PATHS.items():
        parser.add_argument(f"--{name}", type=Path, default=Path(default), help="default: %(default)s")
    asked = parser.parse_args()

    every = [Work(asked.work, case, row) for case in CASES.values() for row in case.rows]
    for pattern in asked.rows:
        if not any(fnmatch(str(work), pattern) for work in every):
            parser.error(f"no row matches {pattern}. See the rows with --list.")
    chosen = [work for work in every if any(fnmatch(str(work), pattern) for pattern in asked.rows)]
    if asked.list:
        print("\n".join(f"{work}{' (built)' * work.usable}" for work in chosen))
        return
    if set(asked.stages) != {"report"} and not os.environ.get("EDGELEAF_TEST_DATA"):
        parser.error("set EDGELEAF_TEST_DATA to the leaf photos (docs/development.md).")
    for work in chosen if asked.rebuild else ():
        discard(work)
    _measure(chosen, asked.stages)
    if "report" in asked.stages:
        results = gather(asked.work, asked.results)
        print(in_full(results))
        rewrite(asked.page, results)


def _measure(chosen: list[Work], stages: list[str]) -> None:
    for work in chosen if "build" in stages else ():
        build(work)
    ready = [work for work in chosen if work.usable and work.row.engines]
    for work in ready if {"score", "degraded"} & set(stages) else ():
        build(work)  # only checks the split
        build(work.beside(REFERENCE.name))
        if "score" in stages:
            score(work)
        wanted = work.row.degraded or (work.row == REFERENCE and any(row.degraded for row in work.case.rows))
        if "degraded" in stages and wanted:
            score_degraded(work)
    for work in ready if "time" in stages else ():
        time_case(work.root, work.case)


if __name__ == "__main__":
    main()
