"""The app's Gradle project: where it is, the numbers that its build also states, and what it can run."""

import shutil
from pathlib import Path

import edgeleaf
from edgeleaf_export.files import whole_file
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import TFLITE, Manifest

APP_ID = "org.edgeleaf.demo"
MIN_SDK = 26
TARGET_SDK = 35

_HOME = Path(edgeleaf.__file__).parent
# Inside the package in a wheel, and beside it in a clone.
ROOT = _HOME / "android_demo" if (_HOME / "android_demo").is_dir() else _HOME.parent / "android_demo"
APP = Path("app/src/main")
STUDIO_LEFTOVERS = shutil.ignore_patterns("build", ".gradle", ".idea", "local.properties")


def java_files() -> list[Path]:
    return sorted(ROOT.glob("*/src/main/java/**/*.java"))


def check_runs_on_android(manifest: Manifest) -> None:
    if manifest.input.threshold is not None:
        raise InputError(
            f"{manifest.name} cannot run on Android: it takes handcrafted features that only the Python "
            "runtime computes. Run it on a computer or a Raspberry Pi, or export another model."
        )


def write_project(model: bytes, folder: Path) -> None:
    """A copy with the model in it, for Android Studio. `folder` must be absent or empty."""
    with whole_file(folder.resolve()) as draft:
        shutil.copytree(ROOT, draft, ignore=STUDIO_LEFTOVERS, copy_function=shutil.copyfile)
        (draft / APP / "assets").mkdir(exist_ok=True)
        (draft / APP / "assets" / TFLITE).write_bytes(model)
