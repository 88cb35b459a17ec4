"""Compile the app's Java to a dex, which is kept: it is the same for every package."""

import logging
import os
import zipfile
from pathlib import Path

from edgeleaf.apk import downloads
from edgeleaf.apk.sources import java_files
from edgeleaf.apk.tools import Tools
from edgeleaf_export.cache import cache_folder
from edgeleaf_export.files import whole_file
from edgeleaf_runtime.package import sha256

log = logging.getLogger(__name__)

QUICK_START = "-XX:TieredStopAtLevel=1"  # these programs end before an optimising compiler pays off


def dex(tools: Tools, generated: list[Path], work: Path) -> Path:
    """`generated` is the Java that aapt2 wrote."""
    sources = [*java_files(), *generated]
    pins = repr((downloads.DX, downloads.LIBRARIES)).encode()
    path = cache_folder("android") / f"{sha256(b''.join([pins, *map(Path.read_bytes, sources)]))[:32]}.dex"
    if not path.exists():
        log.info("Compiling the app")
        classes = compile_java(tools, sources, work)
        # Below 26, dx refuses a lambda. From 26 it emits invoke-custom, which crashes on a phone.
        command = ["com.android.dx.command.Main", "--dex", "--min-sdk-version=24"]
        with whole_file(path) as draft:
            tools.run(
                "java", QUICK_START, "-cp", downloads.DX.fetch(), *command, f"--output={draft}", *classes
            )
    return path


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
