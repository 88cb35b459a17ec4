"""Find the build's programs: an installed Android SDK's, or else those on PATH, such as Debian's."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from edgeleaf.apps.android import downloads
from edgeleaf.apps.android.sources import MIN_SDK
from edgeleaf_runtime.errors import EdgeleafError

DEBIAN_PACKAGES = {
    "java": "default-jdk-headless",
    "javac": "default-jdk-headless",
    "keytool": "default-jdk-headless",
    "aapt2": "aapt",
    "zipalign": "zipalign",
    "apksigner": "apksigner",
}
STUDIO_SDKS = ("~/Android/Sdk", "~/Library/Android/sdk", "~/AppData/Local/Android/Sdk")


def find_program(name: str) -> str | None:
    homes = [_newest(sdk.glob("build-tools/*")) for sdk in _sdks()]
    homes += [sdk / "platform-tools" for sdk in _sdks()]
    if java := os.environ.get("JAVA_HOME"):
        homes.append(Path(java, "bin"))
    folders = os.pathsep.join(str(home) for home in homes if home)
    # A second adb of another version would restart the user's server, so theirs comes first.
    first, second = (None, folders) if name == "adb" else (folders, None)
    return shutil.which(name, path=first) or shutil.which(name, path=second)


@dataclass(frozen=True)
class Tools:
    programs: dict[str, str]
    platform: Path  # the framework's classes and resources

    @classmethod
    def find(cls) -> Tools:
        programs = {name: found for name in DEBIAN_PACKAGES if (found := find_program(name))}
        if missing := [name for name in DEBIAN_PACKAGES if name not in programs]:
            packages = " ".join(dict.fromkeys(DEBIAN_PACKAGES[name] for name in missing))
            raise EdgeleafError(
                f"Building an APK needs {', '.join(missing)}. On Debian or Ubuntu, run: sudo apt install "
                f"{packages}. Elsewhere, install a JDK and the Android SDK's build-tools, and set JAVA_HOME "
                "and ANDROID_HOME."
            )
        platform = _newest(jar.parent for sdk in _sdks() for jar in sdk.glob("platforms/*/android.jar"))
        if platform and _version(platform) >= [MIN_SDK]:
            return cls(programs, platform / "android.jar")
        return cls(programs, downloads.ANDROID_8.fetch())

    def run(self, name: str, *arguments: str | Path, folder: Path | None = None) -> None:
        command = [self.programs[name], *arguments]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", cwd=folder)
        if done.returncode:
            complaint = "\n".join((done.stderr + done.stdout).strip().splitlines()[:8])
            raise EdgeleafError(
                f"{command[0]} failed. Check the free disk space, or update that program.\n{complaint}"
            )


def _sdks() -> list[Path]:
    named = [os.environ.get("ANDROID_HOME"), os.environ.get("ANDROID_SDK_ROOT"), *STUDIO_SDKS]
    return [Path(name).expanduser().absolute() for name in named if name]


def _version(folder: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", folder.name)]


def _newest(folders: Iterable[Path]) -> Path | None:
    return max(folders, key=_version, default=None)
