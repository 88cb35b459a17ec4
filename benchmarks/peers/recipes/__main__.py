"""python -m benchmarks.peers.recipes WORK CASE ROW"""

import importlib
import sys
from pathlib import Path

from benchmarks.peers.cases import CASES
from benchmarks.peers.work import Work, write

root, case, row = sys.argv[1:]
work = Work(Path(root), CASES[case], CASES[case].row(row))
work.out.mkdir(parents=True)
recipe = importlib.import_module(f"benchmarks.peers.recipes.{work.row.recipe}")
write(work.out / "recipe.json", recipe.make(work) or {})
