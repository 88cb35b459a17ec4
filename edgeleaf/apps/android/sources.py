"""Where the Java sources are, and the numbers that their Gradle build also states."""

from pathlib import Path

import edgeleaf

APP_ID = "org.edgeleaf.demo"
MIN_SDK = 26
TARGET_SDK = 35

_HOME = Path(edgeleaf.__file__).parent
# Inside the package in a wheel, and beside it in a clone.
ROOT = _HOME / "android_demo" if (_HOME / "android_demo").is_dir() else _HOME.parent / "android_demo"
APP = Path("app/src/main")


def java_files() -> list[Path]:
    return sorted(ROOT.glob("*/src/main/java/**/*.java"))
