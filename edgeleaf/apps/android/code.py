"""Compile the app's Java to a dex, which is kept: it is the same for every package."""

import logging
import os
import zipfile
from pathlib import Path

from edgeleaf.apps.android import downloads
from edgeleaf.apps.android.sources import java_files
from edgeleaf.apps.android.tools import Tools
from edgeleaf_export.cache import cache_folder, remember

log = logging.getLogger(__name__)

QUICK_START = "-XX:TieredStopAtLevel=1"  # these programs end before an optimising compiler pays off


def dex(tools: Tools, generated: list[Path], work: Path) -> bytes:
    """`generated` is the Java that aapt2 wrote."""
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
