"""Write the app's sources, with a model, as a Gradle project for Android Studio."""

import shutil
from pathlib import Path

from edgeleaf.apps.android.sources import APP, ROOT
from edgeleaf_export.files import whole_file
from edgeleaf_runtime.manifest import TFLITE

STUDIO_LEFTOVERS = shutil.ignore_patterns("build", ".gradle", ".idea", "local.properties")


def write_project(model: bytes, folder: Path) -> None:
    """`folder` must be absent or empty."""
    with whole_file(folder.resolve()) as draft:
        shutil.copytree(ROOT, draft, ignore=STUDIO_LEFTOVERS, copy_function=shutil.copyfile)
        (draft / APP / "assets").mkdir(exist_ok=True)
        (draft / APP / "assets" / TFLITE).write_bytes(model)
