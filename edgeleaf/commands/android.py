"""Put a package into the Android demo app."""

import re
from dataclasses import dataclass
from pathlib import Path

from edgeleaf.apps.android.build import apk_source, build_apk
from edgeleaf.apps.android.sources import check_runs_on_android, write_project
from edgeleaf.commands.paths import StrPath
from edgeleaf.publishing.digests import SOURCE, package_digest
from edgeleaf.publishing.outputs import claim
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import TFLITE
from edgeleaf_runtime.package import Package


@dataclass(frozen=True)
class AndroidResult:
    apk: Path | None
    project: Path | None


def android(package: StrPath, *, out: StrPath | None = None, project: StrPath | None = None) -> AndroidResult:
    """Write a signed debug APK to `out`, a Gradle project to `project`, or both. With neither, NAME.apk."""
    opened = Package(package)
    check_runs_on_android(opened.manifest)
    model = opened.read(TFLITE)
    given = out is not None
    if out is None and project is None:
        out = (re.sub(r"[^\w.-]+", "-", opened.manifest.name).strip(".-")[:100] or "edgeleaf") + ".apk"
    apk, folder = (None if each is None else Path(each) for each in (out, project))
    if apk and apk.suffix != ".apk":
        raise InputError(f"--out must name a file that ends in .apk, not {apk}.")
    if folder:
        _check_project(folder, apk)
    if apk:
        # An APK follows its package, which another export of the same model replaces.
        source = str(opened.manifest.provenance.get(SOURCE) or package_digest(opened))
        with claim(apk, {source}, given=given, recorded=apk_source) as place:
            build_apk(model, apk := place(), source=source)
    if folder:
        write_project(model, folder)
    return AndroidResult(apk, folder)


def _check_project(folder: Path, apk: Path | None) -> None:
    # Not even an earlier project is replaced: it is there to be edited.
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(
            f"{folder} exists and is not an empty folder. Choose a new --project. To change an earlier "
            f"project's model, copy {TFLITE} into its app/src/main/assets."
        )
    if folder.resolve() == Path.cwd():
        raise InputError("--project cannot be the current folder. Name a new one.")
    if apk and apk.resolve().is_relative_to(folder.resolve()):
        raise InputError("--out cannot be inside --project. Write the APK elsewhere.")
