"""Measure each route in a process of its own, so that one driver's crash spares the others."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from edgeleaf.bench.channel import measure_here
from edgeleaf.bench.gpu import routes
from edgeleaf.bench.staging import Request
from edgeleaf_runtime.engines import usable_engines
from edgeleaf_runtime.errors import EdgeleafError
from edgeleaf_runtime.manifest import ONNX, REFERENCE
from edgeleaf_runtime.measuring.machine import find
from edgeleaf_runtime.measuring.measurements import Measurements, Reading


def measure(request: Request) -> Measurements:
    engines = request.job.engines or usable_engines(request.package)
    worked: list[Measurements] = []
    unavailable: dict[str, list[str]] = defaultdict(list)  # a reason -> its routes
    for name, route in routes.ROUTES.items():
        if route.engine not in engines:
            continue
        # The probes cost ops on a CPU, and one sustained run is enough to heat the GPU.
        protocol = replace(request.job.protocol, sustained_seconds=0) if worked else request.job.protocol
        job = replace(request.job, engines=[name], probes={}, protocol=protocol)
        (request.folder / f"{name}.json").write_text(job.to_json())
        if not route.converts_to_float16:
            _write_float16(request)
        try:
            found = measure_here(routes.__name__, request.folder, f"{name}.json")
        except EdgeleafError as error:
            unavailable[str(error)].append(name)
            continue
        if any(not run.error for run in found.runs):
            worked.append(found)
        elif found.runs:
            unavailable[str(found.runs[0].error)].append(name)
    reasons = [f"{', '.join(names)}: {reason}" for reason, names in unavailable.items()]
    if not worked:
        raise EdgeleafError(
            "\n  ".join(["No GPU can be used here. Use --device cpu, or mend one of these:", *reasons])
        )
    return _together(worked, reasons)


def _write_float16(request: Request) -> None:
    from edgeleaf_export import to_float16  # the graph libraries take a second to import

    if request.package.has(REFERENCE + ONNX):
        model = request.package.read(REFERENCE + ONNX)
        with suppress(Exception):  # a user's own graph may defeat the converter, and that row then says so
            (request.folder / routes.FLOAT16).write_bytes(to_float16(model))


def _together(parts: list[Measurements], notes: list[str]) -> Measurements:
    # The worker's sensors are the processor's, which would be taken for the GPU's.
    runs = [
        replace(run, sustained=[replace(window, reading=Reading()) for window in run.sustained])
        for part in parts
        for run in part.runs
    ]
    names = dict.fromkeys(filter(None, (find(r"^GPU\S* \((.+)\)", run.placement) for run in runs)))
    return Measurements(
        hardware="; ".join(names) or "GPU",
        runs=runs,
        system={"processor": parts[0].hardware, **parts[0].system},
        versions=parts[0].versions,
        emulated=parts[0].emulated,
        notes=[*(note for part in parts for note in part.notes), *notes],
    )
