"""Compile the app's manifest and resources into the start of an APK."""

from pathlib import Path

from edgeleaf.apps.android.sources import APP, APP_ID, MIN_SDK, ROOT, TARGET_SDK
from edgeleaf.apps.android.tools import Tools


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
