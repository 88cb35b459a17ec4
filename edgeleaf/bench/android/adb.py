"""One phone, through the system's adb."""

import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from edgeleaf.apps.android.tools import find_program
from edgeleaf_runtime.errors import EdgeleafError, InputError, last_line

ANSWER_SECONDS = 30.0
INSTALL_SECONDS = 180.0  # some phones wait for a tap
SLOWEST_BYTES_A_SECOND = 200_000

_NOT_READY = {
    "unauthorized": "has not authorised this computer. Unlock it and accept the USB debugging prompt.",
    "offline": "is offline. Plug it in again, or run: adb reconnect offline",
    "no permissions": "is closed to this user. Install your system's udev rules for Android, and replug it.",
}


@dataclass(frozen=True)
class Phone:
    adb: str
    serial: str

    def run(self, *arguments: str | Path, seconds: float | None = None) -> subprocess.CompletedProcess[str]:
        return _adb([self.adb, "-s", self.serial, *arguments], seconds or ANSWER_SECONDS)

    def shell(self, *words: str, seconds: float | None = None) -> str:
        """What the command printed, whatever its status. The phone's shell sees each word as data."""
        done = self.run("shell", shlex.join(words), seconds=seconds)
        if done.returncode and done.stderr.startswith(("adb:", "error:")):
            raise EdgeleafError(
                f"Lost the link to the phone ({last_line(done.stderr)}). Check the cable, and run again."
            )
        return done.stdout

    def install(self, apk: Path) -> None:
        done = self.run("install", apk, seconds=INSTALL_SECONDS)
        if done.returncode or "Failure" in done.stdout:
            raise EdgeleafError(
                f"The app did not install: {last_line(done.stdout + done.stderr)}. It needs Android 8 or "
                "later and free space, and some phones need 'Install via USB' in their developer options."
            )

    def push(self, file: Path, to: str) -> None:
        done = self.run(
            "push", file, to, seconds=ANSWER_SECONDS + file.stat().st_size / SLOWEST_BYTES_A_SECOND
        )
        if done.returncode:
            raise EdgeleafError(
                f"The job was not copied to the phone: {last_line(done.stdout + done.stderr)}. "
                "Check the cable and the phone's free space, or send fewer with --max-photos."
            )


def choose_phone(serial: str | None) -> Phone:
    adb = find_program("adb")
    if not adb:
        raise EdgeleafError(
            "adb is not installed. On Debian or Ubuntu, run: sudo apt install adb. "
            "Elsewhere, install the Android SDK's platform-tools and set ANDROID_HOME."
        )
    listing = _adb([adb, "devices"], ANSWER_SECONDS)
    if listing.returncode:
        raise EdgeleafError(f"adb cannot list phones: {last_line(listing.stderr)}. Run: adb kill-server")
    states = dict(line.split("\t", 1) for line in listing.stdout.splitlines() if "\t" in line)
    serial = serial or os.environ.get("ANDROID_SERIAL")
    if not states:
        raise EdgeleafError(
            "No phone is connected. Plug one in, with USB debugging on in its developer options."
        )
    if not serial and len(states) > 1:
        raise InputError(
            f"{len(states)} phones are connected: {', '.join(states)}. Choose one with --serial."
        )
    serial = serial or next(iter(states))
    if serial not in states:
        raise InputError(f"No phone has the serial {serial}. Choose from {', '.join(states)} with --serial.")
    if (state := states[serial]) != "device":
        advice = (text for start, text in _NOT_READY.items() if state.startswith(start))
        raise EdgeleafError(
            f"The phone {serial} {next(advice, f'is not ready ({state}). Start Android on it.')}"
        )
    return Phone(adb, serial)


def _adb(command: list[str | Path], seconds: float) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
        )
    except subprocess.TimeoutExpired as error:
        raise EdgeleafError(
            f"adb did not answer in {seconds:.0f} s. Look for a prompt on the phone, or plug it in again."
        ) from error
