"""Set a Pi up from nothing, sending only what it lacks, and run the job there."""

import logging
import os
from dataclasses import replace
from pathlib import Path

import edgeleaf_runtime
from edgeleaf.bench.channel import CPU_WORKER, measure_here
from edgeleaf.bench.pi import libraries, ssh
from edgeleaf.bench.staging import Request, model_files
from edgeleaf_export.wording import count
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import MANIFEST
from edgeleaf_runtime.measuring import machine
from edgeleaf_runtime.measuring.job import Job
from edgeleaf_runtime.measuring.measurements import Measurements
from edgeleaf_runtime.package import sha256

log = logging.getLogger(__name__)


def measure(request: Request) -> Measurements:
    host = request.host or os.environ.get("EDGELEAF_RPI")
    if host:
        return _over_ssh(request, host)
    if machine.hardware().startswith("Raspberry Pi"):
        return measure_here(CPU_WORKER, request.folder)
    raise InputError("No Pi is named. Give --host USER@HOST, or set EDGELEAF_RPI.")


def _over_ssh(request: Request, host: str) -> Measurements:
    job = replace(request.job, engines=request.job.engines or ["litert"])
    files = _job_files(request, job)
    runtime, sources = _runtime_files()
    with ssh.connect(host) as link:
        major, minor = link.receive("python")
        libraries.check_python((major, minor))
        link.send(Path(__file__).with_name("agent.py").read_text())
        board = libraries.Board((major, minor), **link.receive("board"))
        handcrafted = request.package.manifest.reference_input.threshold is not None
        paths = libraries.fetch(board, job.engines, handcrafted)
        fetched = {f"libraries/{path.name}": path for path in paths}
        files = {**fetched, **sources, **files}
        sizes = {name: path.stat().st_size for name, path in files.items()}
        link.send(
            {
                "files": sizes,
                "libraries": [runtime, *fetched],
                "worker": CPU_WORKER,
                "job": job.to_json(),
                "patience": 2 * ssh.MISSED_BEATS * ssh.BEAT_SECONDS,
            }
        )
        missing = link.receive("missing")
        log.info(
            "  sending %s (%.1f MB), %s among them",
            count(len(missing), "file"),
            sum(sizes[name] for name in missing) / 1e6,
            count(sum(name.endswith(".whl") for name in missing), "wheel"),
        )
        for name in missing:
            if not link.send(name, files[name].read_bytes()):
                break
        return link.result()


def _job_files(request: Request, job: Job) -> dict[str, Path]:
    names, package = [job.package], request.package
    if not package.lone:
        names = [f"{job.package}/{name}" for name in (MANIFEST, *model_files(package, job.engines))]
    names += job.inputs
    return {name: request.folder / name for name in names}


def _runtime_files() -> tuple[str, dict[str, Path]]:
    """The desktop's own runtime, so that both ends always agree on the protocol."""
    root = Path(edgeleaf_runtime.__file__).parent
    paths = sorted(root.rglob("*.py"))
    home = f"runtimes/{sha256(b''.join(path.read_bytes() for path in paths))[:32]}"
    return home, {f"{home}/{path.relative_to(root.parent).as_posix()}": path for path in paths}
