"""Compile the app: its manifest and resources into the start of an APK, and its Java into a dex."""

import logging
import os
import zipfile
from pathlib import Path

from edgeleaf.apps.android import downloads
from edgeleaf.apps.android.sources import APP, APP_ID, MIN_SDK, ROOT, TARGET_SDK, java_files
from edgeleaf.apps.android.tools import Tools
from edgeleaf_export.cache import cache_folder, remember

log = logging.getLogger(__name__)

QUICK_START = "-XX:TieredStopAtLevel=1"  # these programs end before an optimising compiler pays off


def link(tools: Tools, app_id: str, work: Path) -> tuple[Path, list[Path]]:
    """Returns the unfinished APK, and the Java that names its resources."""
    # Gradle refuses a package name in the manifest, and aapt2 demands one.
    manifest = (ROOT / APP / "AndroidManifest.xml").read_bytes()
    named = manifest.replace(b"<manifest ", f'<manifest package="{APP_ID}" '.encode())
    (work / "AndroidManifest.xml").write_bytes(named)
    tools.run("aapt2", "compile", "--dir", ROOT / APP / "res", "-o", "res.zip", folder=work)
    tools.run(
        *("aapt2", "link", "res.zip", "-I", tools.platform, "--manifest", "AndroidManifest.xml"),
        *("--min-sdk-version", str(MIN_SDK), "--target-sdk-version", str(TARGET_SDK)),
        *("--version-code", "1", "--version-name", "1.0", "--rename-manifest-package", app_id),
        "--warn-manifest-validation",  # Debian's aapt2 is older than <uses-native-library>
        *("--java", "generated", "-o", "linked.apk"),
        folder=work,
    )
    return work / "linked.apk", sorted((work / "generated").rglob("*.java"))


def dex(tools: Tools, generated: list[Path], work: Path) -> bytes:
    """`generated` is the Java that aapt2 wrote. The dex is kept: it is the same for every package."""
    sources, path = [*java_files(), *generated], work / "classes.dex"

    def make() -> bytes:
        log.info("Compiling the app")
        classes = compile_java(tools, sources, work)
        # Below 26, dx refuses a lambda. From 26 it emits invoke-custom, which crashes on a phone.
        command = ["com.android.dx.command.Main", "--dex", "--min-sdk-version=24"]
        tools.run("java", QUICK_START, "-cp", downloads.DX.fetch(), *command, f"--output={path}", *classes)
        return path.read_bytes()

    return remember(cache_folder("android"), [each.read_bytes() for each in sources], make)


def compile_java(tools: Tools, sources: list[Path], work: Path) -> list[Path]:
    """Returns the class path of the app and its engine."""
    libraries = []
    for archive in (library.fetch() for library in downloads.LIBRARIES):
        with zipfile.ZipFile(archive) as aar:
            libraries.append(Path(aar.extract("classes.jar", work / archive.stem)))
    classes = work / "classes"
    classes.mkdir()
    class_path = os.pathsep.join(map(str, [tools.platform, *libraries]))
    options = [f"-J{QUICK_START}", "--release", "8", "-encoding", "UTF-8", "-nowarn", "-proc:none"]
    tools.run("javac", *options, "-cp", class_path, "-d", classes, *sources)
    return [classes, *libraries]
