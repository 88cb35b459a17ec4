import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Any

import edgeleaf
from edgeleaf.cli.options import PACKAGE, option, takes
from edgeleaf.cli.output import print_json, print_text


@takes(
    PACKAGE,
    option("out", Path, "The APK to write. Default: NAME.apk."),
    option("project", Path, "Write a Gradle project for Android Studio to this new folder."),
)
def android(json: bool, **options: Any) -> None:
    """Build the offline Android demo app with a package inside."""
    result = edgeleaf.android(**options)
    if json:
        print_json(asdict(result))
        return
    if result.apk:
        install = shlex.join(["adb", "install", "-r", str(result.apk.absolute())])
        print_text(f"Wrote {result.apk} ({result.apk.stat().st_size / 1e6:.1f} MB). Install it: {install}")
    if result.project:
        print_text(f"Wrote {result.project}. Open it in Android Studio.")
