"""A process that measures one job and reports on standard output, a line of JSON at a time."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from edgeleaf_runtime.errors import EdgeleafError
from edgeleaf_runtime.measuring.candidate import Candidate
from edgeleaf_runtime.measuring.job import Job
from edgeleaf_runtime.measuring.steps import Steps, start_cold
from edgeleaf_runtime.package import Package

MARK = "edgeleaf: "  # sets our lines apart from whatever a login script prints


def serve(module: str, plan: Callable[[Package, Job], list[Candidate]]) -> None:
    """Run the job named on the command line. With an index after it, only start that candidate cold."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a child is stopped too
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # native libraries print on standard output too
    path = Path(sys.argv[1])
    job = Job.from_json(path.read_text())

    def say(**message: object) -> None:
        print(MARK + json.dumps(message), file=channel, flush=True)

    def in_new_process(candidate: Candidate) -> dict[str, float]:
        index = candidates.index(candidate)
        done = subprocess.run([sys.executable, "-m", module, str(path), str(index)], stdout=subprocess.PIPE)
        return {} if done.returncode else json.loads(done.stdout[len(MARK) :]).get("cold", {})

    try:
        candidates = plan(Package(path.parent / job.package), job)
        if len(sys.argv) > 2:
            say(cold=start_cold(candidates[int(sys.argv[2])], job.protocol.threads))
        else:
            steps = Steps(job, path.parent, lambda text: say(progress=text), in_new_process)
            say(result=asdict(steps.measure(candidates)))
    except EdgeleafError as error:
        say(error=str(error))
