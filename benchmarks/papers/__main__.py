"""Train, export and time the papers' models. What is already done is kept, so a run can be resumed."""

import argparse
import os
import shutil
from fnmatch import fnmatch
from pathlib import Path

from benchmarks.papers.rows import ROWS
from benchmarks.papers.stages import STAGES
from benchmarks.papers.tables import gather, in_full, rewrite

PATHS = {"work": "build/papers", "results": "benchmarks/results/papers.json", "page": "docs/models.md"}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.papers", description=__doc__)
    parser.add_argument("rows", nargs="*", default=["*"], help=f"patterns of: {', '.join(ROWS)}")
    parser.add_argument("--stages", nargs="+", choices=[*STAGES, "report"], default=[*STAGES, "report"])
    parser.add_argument("--rebuild", action="store_true", help="first throw away the chosen rows")
    for name, default in PATHS.items():
        parser.add_argument(f"--{name}", type=Path, default=Path(default), help="default: %(default)s")
    asked = parser.parse_args()

    for pattern in asked.rows:
        if not any(fnmatch(name, pattern) for name in ROWS):
            parser.error(f"no row matches {pattern}. Choose from {', '.join(ROWS)}.")
    chosen = [row for name, row in ROWS.items() if any(fnmatch(name, pattern) for pattern in asked.rows)]
    stages = [stage for name, stage in STAGES.items() if name in asked.stages]
    if stages and not os.environ.get("EDGELEAF_TEST_DATA"):
        parser.error("set EDGELEAF_TEST_DATA to the leaf photos (docs/development.md).")
    for row in chosen if asked.rebuild else ():
        shutil.rmtree(asked.work / row.name, ignore_errors=True)
    for stage in stages:
        for row in chosen:
            stage(row, asked.work / row.name)
    if "report" in asked.stages:
        results = gather(asked.work, asked.results)
        print(in_full(results))
        rewrite(asked.page, results)


if __name__ == "__main__":
    main()
