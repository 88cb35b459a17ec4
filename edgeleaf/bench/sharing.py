"""A device's result as it may be passed on: with no path or login in it."""

import re
from dataclasses import replace

from edgeleaf.bench.results import DeviceResult
from edgeleaf.publishing.digests import digest
from edgeleaf.publishing.privacy import redact
from edgeleaf_export.wording import count


def shareable(result: DeviceResult) -> DeviceResult:
    if not result.source:  # such a result also names its photos by their whole paths
        result = replace(
            result,
            source=digest(result.package_id, result.device, result.measured_at),
            data=result.data and count(len(result.photos), "photo"),
            photos=["/".join(re.split(r"[/\\]", name)[-2:]) for name in result.photos],
        )
    if raw := result.raw:
        runs = [replace(run, error=run.error and redact(run.error)) for run in raw.runs]
        raw = replace(raw, runs=runs, notes=list(map(redact, raw.notes)))
    return replace(
        result,
        error=result.error and redact(result.error),
        rows=[replace(row, error=row.error and redact(row.error)) for row in result.rows],
        notes=list(map(redact, result.notes)),
        raw=raw,
    )
