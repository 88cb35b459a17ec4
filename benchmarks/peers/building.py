"""Stage 1: make a row's files in a child process, and record what that cost."""

import hashlib
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.peers.cases import REFERENCE
from benchmarks.peers.work import Record, Work, read, write
from edgeleaf_runtime.parallel import usable_cores

BUDGET_NOT_MET = 3
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


def build(work: Work) -> None:
    if record := read(work.folder / "build.json"):
        if record["split"] != _split(work):
            sys.exit(f"The photos' split has changed since {work} was built. Run its case with --rebuild.")
        return
    if work.row.source:
        build(work.source)
    print(f"building {work}", file=sys.stderr)
    discard(work)
    work.folder.mkdir(parents=True)
    record = measured_run(_command(work), work.folder / "build.log") | {"split": _split(work)}
    write(work.folder / "build.json", record | read(work.out / "recipe.json"))


def measured_run(command: list[str], log: Path, environment: dict[str, str] | None = None) -> Record:
    start = time.perf_counter()
    with log.open("wb") as sink:
        child = subprocess.Popen(command, stdout=sink, stderr=sink, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
    code = os.waitstatus_to_exitcode(status)
    if code not in (0, BUDGET_NOT_MET):
        sys.exit(f"The build failed with exit code {code}. See {log}.")
    return {
        "exit_code": code,
        "seconds": round(time.perf_counter() - start, 1),
        "cores": usable_cores(),
        "peak_memory_mb": round(usage.ru_maxrss * MAXRSS_BYTES / 1e6),
    }


def discard(work: Work) -> None:
    """Throw away a row, the rows made from it, and any scores that were set against it."""
    shutil.rmtree(work.folder, ignore_errors=True)
    for pattern in ("*/score-*.json", "*/degraded.json") if work.row.name == REFERENCE.name else ():
        for path in work.folder.parent.glob(pattern):
            path.unlink()
    for row in work.case.rows:
        if row.source == work.row.name:
            discard(work.beside(row.name))


def _command(work: Work) -> list[str]:
    row = work.row
    if not work.is_package:
        return [sys.executable, "-m", "benchmarks.peers.recipes", str(work.root), work.case.name, row.name]
    model = [str(work.source.keras), "--data", str(work.data)] if row.source else [work.case.model]
    seed = [] if row.seed is None else ["--seed", str(row.seed)]
    export = [sys.executable, "-m", "edgeleaf", "export", "--int8", "--out", str(work.out)]
    return [*export, "--model", *model, *row.options, *seed]


def _split(work: Work) -> str:
    """A model built under another split may have been trained on today's test photos."""
    splits = work.photos.train, work.photos.val, work.photos.test
    names = [sorted((photo.label, Path(photo.file).name) for photo in split) for split in splits]
    return hashlib.sha256(repr(names).encode()).hexdigest()[:12]
