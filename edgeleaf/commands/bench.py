"""Measure a package beside its full-precision reference, on one device or several."""

import logging
import math
import os
from collections.abc import Sequence, Set
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from edgeleaf.apps.android.sources import check_runs_on_android
from edgeleaf.bench import formats
from edgeleaf.bench.devices import DEVICES, run_devices
from edgeleaf.bench.results import BenchResult, load_result
from edgeleaf.bench.scoring_photos import NO_PHOTOS, choose_photos, with_field
from edgeleaf.bench.summary import shareable
from edgeleaf.commands.paths import StrPath, path_list
from edgeleaf.publishing.digests import digest, package_digest, photos_digest
from edgeleaf.publishing.outputs import UNKNOWN, claim, recorded_in
from edgeleaf.publishing.privacy import named_within
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import MANIFEST
from edgeleaf_runtime.measuring.job import SETTLE_SECONDS, Protocol
from edgeleaf_runtime.package import Package

log = logging.getLogger(__name__)

PACKAGES = Path("packages")


def bench(
    package: StrPath | None = None,
    *,
    device: str | Sequence[str] = (),
    data: StrPath | None = None,
    field: StrPath | None = None,
    host: str | None = None,
    serial: str | None = None,
    engine: str | Sequence[str] = (),
    threads: int = Protocol.threads,
    runs: int = Protocol.runs,
    seconds: float = Protocol.seconds,
    sustained: float = 0,
    max_photos: int | None = None,
    merge: StrPath | Sequence[StrPath] = (),
    out: StrPath | Sequence[StrPath] = (),
) -> BenchResult:
    """The default device is cpu, unless there are only earlier results to `merge`. `sustained` is in minutes.

    A device that fails gets an `error` in the result. If it is the only one, the error is raised.
    """
    only_merging = merge and not (package or data or field)
    devices = _chosen(device, list(DEVICES), "device") or ([] if only_merging else ["cpu"])
    engines = _chosen(engine, list(ENGINES), "engine")
    for option, given, needed in (("--host", host, "rpi"), ("--serial", serial, "android")):
        if given and needed not in devices:
            raise InputError(f"{option} is for --device {needed}. Add that, or leave {option} out.")
    if min(threads, runs, 1 if max_photos is None else max_photos) < 1:
        raise InputError("--threads, --runs and --max-photos must be at least 1.")
    if not all(0 <= each < math.inf for each in (seconds, sustained)):
        raise InputError("--seconds and --sustained must be zero or a positive number.")
    results = [shareable(each) for path in path_list(merge) for each in load_result(path).devices]
    paths = {path.resolve(): path for path in path_list(out)}.values()
    for path in paths:
        formats.check_format(path)

    sources = {}
    if devices:
        opened = Package(package or _newest_package())
        if devices == ["android"]:  # before any photo is read
            check_runs_on_android(opened.manifest)
        scoring = choose_photos(data, opened, max_photos) if data else NO_PHOTOS
        if field:
            scoring = with_field(scoring, field, opened, max_photos)
        first = len(scoring.photos) - scoring.field_photos
        sets = (scoring.photos[:first], data), (scoring.photos[first:], field)
        scoring = replace(scoring, photos=[each for own, at in sets if at for each in named_within(own, at)])
        protocol = Protocol(
            threads=threads,
            runs=runs,
            seconds=seconds,
            throughput_seconds=min(1, seconds / 10),
            settle_seconds=SETTLE_SECONDS,
            sustained_seconds=60 * sustained,
        )
        outcomes = run_devices(opened, devices, scoring, engines, protocol, host, serial)  # runs when read
        measured = package_digest(opened), photos_digest(scoring.photos)
        named = {"rpi": host or os.environ.get("EDGELEAF_RPI"), "android": serial}
        sources = {name: digest(measured, name, named.get(name)) for name in devices}

    # A file may be replaced by a result that covers all that it held, as when it is merged into the new one.
    covered = {*sources.values(), *(each.source for each in results)}
    with ExitStack() as claims:
        places = [
            claims.enter_context(claim(path, covered, given=True, recorded=_sources_in)) for path in paths
        ]
        for result, error in list(outcomes) if devices else ():
            if error and len(devices) == 1 and not results:
                raise error
            results.append(shareable(replace(result, source=sources[result.device])))
            if results[-1].error != result.error:
                log.warning("%s: %s", result.device, result.error)
        # An empty result must not replace an earlier one.
        for place in places if any(each.raw for each in results) else ():
            formats.write(BenchResult(results), place())
    return BenchResult(results)


def _sources_in(path: Path) -> Set[str]:
    with suppress(InputError):
        if path.suffix.lower() == ".json" and path.is_file():
            return {shareable(each).source for each in load_result(path).devices} or UNKNOWN
    return recorded_in(path)


def _chosen(given: str | Sequence[str], known: list[str], what: str) -> list[str]:
    names = list(dict.fromkeys([given] if isinstance(given, str) else given))
    for name in names:
        if name not in known:
            raise InputError(f"Unknown {what} {name!r}. Choose from {', '.join(known)}.")
    return names


def _newest_package() -> Path:
    manifests = [path for path in PACKAGES.glob(f"*/{MANIFEST}") if not path.parent.name.startswith(".")]
    if not manifests:
        raise InputError(f"No package in {PACKAGES}/. Name one, or make one with edgeleaf export.")
    return max(manifests, key=lambda path: path.stat().st_mtime_ns).parent
