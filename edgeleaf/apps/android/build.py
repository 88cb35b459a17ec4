"""Put the resources, the dex, the engine and a model together as a signed APK."""

import tempfile
import zipfile
from collections.abc import Set
from contextlib import suppress
from pathlib import Path

from edgeleaf.apps.android import compiling, downloads, signing
from edgeleaf.apps.android.sources import APP_ID
from edgeleaf.apps.android.tools import Tools
from edgeleaf.publishing.outputs import UNKNOWN, recorded_in
from edgeleaf_export.files import whole_file
from edgeleaf_runtime.manifest import TFLITE

ARCHITECTURES = ("arm64-v8a", "armeabi-v7a")  # this engine's x86_64 build crashes on AVX-512
MARK = "assets/built-by-edgeleaf"  # holds the digest of the source


def build_apk(model: bytes, out: Path, app_id: str = APP_ID, source: str = "") -> None:
    tools = Tools.find()
    with whole_file(out) as draft, tempfile.TemporaryDirectory(prefix="edgeleaf-apk-") as folder:
        linked, generated = compiling.link(tools, app_id, Path(folder))
        with zipfile.ZipFile(linked, "a", zipfile.ZIP_DEFLATED) as apk:
            apk.writestr("classes.dex", compiling.dex(tools, generated, Path(folder)))
            _add_native_libraries(apk)
            apk.writestr(f"assets/{TFLITE}", model, zipfile.ZIP_STORED)  # so that it is mapped in place
            apk.writestr(MARK, source)
        tools.run("zipalign", "4", linked, draft.absolute())
        signing.sign(tools, draft.absolute())


def apk_source(path: Path) -> Set[str]:
    with suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(path) as apk:
        return {apk.read(MARK).decode(errors="replace")}
    return recorded_in(path) and UNKNOWN


def _add_native_libraries(apk: zipfile.ZipFile) -> None:
    for artifact in downloads.LIBRARIES:
        with zipfile.ZipFile(artifact.fetch()) as aar:
            for name in aar.namelist():
                if name.endswith(".so") and name.split("/")[1] in ARCHITECTURES:
                    apk.writestr("lib/" + name.removeprefix("jni/"), aar.read(name))
