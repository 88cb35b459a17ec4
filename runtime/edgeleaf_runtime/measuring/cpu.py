"""The worker for a processor: python -m edgeleaf_runtime.measuring.cpu JOB.json"""

from __future__ import annotations

from collections import Counter
from functools import partial
from typing import Any

from edgeleaf_runtime import engines
from edgeleaf_runtime.measuring.candidate import Candidate, Loaded
from edgeleaf_runtime.measuring.job import Job
from edgeleaf_runtime.measuring.measurements import Role
from edgeleaf_runtime.measuring.worker import serve
from edgeleaf_runtime.package import Package
from edgeleaf_runtime.parallel import usable_cores


def candidates(package: Package, job: Job) -> list[Candidate]:
    cores = usable_cores()
    threads = sorted({cores, *(2**power for power in range(cores.bit_length()))})
    throughput_at = tuple((count, 1) for count in threads)
    roles: tuple[Role, ...] = ("reference", "package")
    return [
        Candidate(engine, role, package.manifest, partial(_load, package, engine, role), throughput_at)
        for engine in job.engines or engines.usable_engines(package) or [engines.best_engine(package)]
        for role in roles
        if role == "package" or engine in engines.usable_engines(package, reference=True)
    ]


def _load(package: Package, engine: str, role: Role, threads: int, _batch: int) -> Loaded:
    reference = role == "reference"

    def placement() -> str:
        if engine != "litert":
            return "CPU"  # the only device that these are offered
        (name,) = engines.ENGINES[engine].needs(reference)
        return _litert_placement(engines.litert_interpreter(package.read(name), threads))

    return Loaded(engines.load(package, engine, threads, reference), placement)


def _litert_placement(interpreter: Any) -> str:
    # Replaced ops stay in the list, before their delegates, so follow the last producer of each tensor.
    producers = {tensor: op for op in interpreter._get_ops_details() for tensor in op["outputs"]}
    pending = [output["index"] for output in interpreter.get_output_details()]
    running = {}
    while pending:
        op = producers.get(pending.pop())
        if op and op["index"] not in running:
            running[op["index"]] = op["op_name"]
            pending.extend(op["inputs"])
    names = Counter(running.values())
    partitions = names.pop("DELEGATE", 0)
    if not partitions:
        return "CPU: built-in kernels"
    outside = f", with {', '.join(sorted(names))} outside it" if names else ""
    return f"CPU: XNNPACK in {partitions} partition{'s' * (partitions > 1)}{outside}"


if __name__ == "__main__":
    serve(__spec__.name, candidates)
