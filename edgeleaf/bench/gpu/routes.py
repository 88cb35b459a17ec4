"""The routes to a GPU, and the worker that measures one: python -m edgeleaf.bench.gpu.routes JOB.json"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from edgeleaf.bench.gpu import Opened, litert, onnxruntime, openvino
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.errors import EdgeleafError
from edgeleaf_runtime.measuring.candidate import Candidate, Loaded, precision_of
from edgeleaf_runtime.measuring.job import Job
from edgeleaf_runtime.measuring.measurements import Role
from edgeleaf_runtime.measuring.worker import serve
from edgeleaf_runtime.package import Package

FLOAT16 = "float16.onnx"  # in the job's folder, where the worker runs


@dataclass(frozen=True)
class Route:
    """One way from an engine to a GPU."""

    engine: str  # the runtime's engine, whose files it reads
    # The files' contents, the precision to compute in, and a batch size.
    open: Callable[[Sequence[bytes], str, int], Opened]
    batches: tuple[int, ...] = (1, 8, 32)
    converts_to_float16: bool = True  # otherwise it needs a float16 file


ROUTES = {
    "litert-gpu": Route("litert", litert.open_model, batches=(1,)),
    "onnxruntime-cuda": Route(
        "onnxruntime", partial(onnxruntime.open_model, onnxruntime.CUDA), converts_to_float16=False
    ),
    "onnxruntime-tensorrt": Route("onnxruntime", partial(onnxruntime.open_model, onnxruntime.TENSORRT)),
    "openvino-gpu": Route("openvino", openvino.open_model),
}


def candidates(package: Package, job: Job) -> list[Candidate]:
    (name,) = job.engines
    route = ROUTES[name]
    roles: tuple[Role, ...] = ("reference", "float16", "package")
    batches = tuple((job.protocol.threads, batch) for batch in route.batches)
    return [
        Candidate(name, role, package.manifest, partial(_load, package, route, role), batches)
        for role in roles
        if all(map(package.has, ENGINES[route.engine].needs(role != "package")))
    ]


def _load(package: Package, route: Route, role: Role, _threads: int, batch: int) -> Loaded:
    if role != "float16" or route.converts_to_float16:
        files = [package.read(name) for name in ENGINES[route.engine].needs(role != "package")]
    elif Path(FLOAT16).exists():
        files = [Path(FLOAT16).read_bytes()]
    else:
        raise EdgeleafError("This reference cannot be converted to float16.")
    opened = route.open(files, precision_of(role, package.manifest), batch)
    if not opened.on_gpu:
        raise EdgeleafError(f"Not timed, since it did not run as asked on the GPU: {opened.placement}.")
    return Loaded(opened.run, lambda: opened.placement)


if __name__ == "__main__":
    serve(__spec__.name, candidates)
