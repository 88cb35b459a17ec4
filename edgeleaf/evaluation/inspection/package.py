"""What is in a package, where it runs, and what was measured."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from edgeleaf.apps.android.sources import MIN_SDK
from edgeleaf.bench.results import RESULT_FORMAT, BenchResult, DeviceResult
from edgeleaf.bench.staging import package_id
from edgeleaf.evaluation.inspection.kind import package_folder
from edgeleaf.evaluation.inspection.results import ABSENT, DAMAGED, INTACT, File, PackageInspection, Place
from edgeleaf_runtime import InputError
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.manifest import TFLITE, Manifest
from edgeleaf_runtime.package import Package

REPORT = "report.json"
MAX_JSON_BYTES = 256 << 20


def inspect_package(path: Path) -> PackageInspection:
    package = Package(path)
    files = [_checked(package, name) for name in ([TFLITE] if package.lone else package.manifest.files)]
    report, benches, notes = None, [], []
    for name, stored in _stored_json(package):
        if name == REPORT:
            report = stored
        elif "result_format" in stored:
            devices = _devices(stored)
            ours = [each for each in devices if each.package_id == package_id(package)]
            benches += ours
            notes += [] if ours else [f"Left out {name}: it is not a bench of this package that can be read."]
    if report is None:
        notes.append(f"This copy has no readable {REPORT}, so the export's figures are not shown.")
    if not benches and path.is_dir():
        notes.append(
            "A result of edgeleaf bench --out FILE.json is listed here if the file is in the package."
        )
    intact = {each.name for each in files if each.state == INTACT}
    return PackageInspection(
        path, package.manifest, files, list(_places(package.manifest, intact)), report, benches, notes
    )


def _checked(package: Package, name: str) -> File:
    if not package.has(name):
        return File(name, ABSENT)
    try:
        return File(name, INTACT, len(package.read(name)) / 1e6)
    except InputError:
        return File(name, DAMAGED)


def _places(manifest: Manifest, intact: set[str]) -> Iterator[Place]:
    handcrafted = manifest.input.threshold is not None
    for name, engine in ENGINES.items():
        if lacking := [file for file in engine.files if file not in intact]:
            yield Place(name, False, f"{lacking[0]} is absent or damaged")
            continue
        wheels = [module.replace("_", "-") for module in engine.modules]
        least = manifest.minimum_runtimes
        needs = " or ".join(f"{wheel}>={least[wheel]}" if wheel in least else wheel for wheel in wheels)
        yield Place(name, True, f"Python, with {needs}" + ", and the runtime's handmade extra" * handcrafted)
    if handcrafted:
        yield Place("android", False, "its handcrafted features are computed in Python")
    elif TFLITE in intact:
        yield Place("android", True, f"API level {MIN_SDK} or later")
    else:
        yield Place("android", False, f"{TFLITE} is absent or damaged")


def _stored_json(package: Package) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each JSON object beside the manifest. They have no hashes, so one that is broken is passed over."""
    folder = None if package.lone else package_folder(package.path)
    for file in sorted(folder.iterdir(), key=str) if folder else ():
        if file.is_file() and file.name.endswith(".json"):
            with suppress(ValueError, RuntimeError, zipfile.BadZipFile, zlib.error), file.open("rb") as text:
                if isinstance(stored := json.loads(text.read(MAX_JSON_BYTES)), dict):
                    yield file.name, stored


def _devices(stored: dict[str, Any]) -> list[DeviceResult]:
    try:
        result = TypeAdapter(BenchResult).validate_python(stored)
    except ValidationError:
        return []
    return result.devices if result.result_format <= RESULT_FORMAT else []
