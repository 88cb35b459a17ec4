import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from edgeleaf.cli.output import JsonFlag, print_json, print_text


def android(
    package: Annotated[Path, typer.Argument(help="A package folder, its zip, or its model.tflite.")],
    out: Annotated[Path | None, typer.Option(help="The APK to write. Default: NAME.apk.")] = None,
    project: Annotated[
        Path | None, typer.Option(help="Write a Gradle project for Android Studio to this new folder.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Build the offline Android demo app with a package inside."""
    from edgeleaf.commands.android import android

    result = android(package, out=out, project=project)
    if json:
        print_json(asdict(result))
        return
    if result.apk:
        install = shlex.join(["adb", "install", "-r", str(result.apk.absolute())])
        print_text(f"Wrote {result.apk} ({result.apk.stat().st_size / 1e6:.1f} MB). Install it: {install}")
    if result.project:
        print_text(f"Wrote {result.project}. Open it in Android Studio.")
