"""Runs on the Pi, sent as source over ssh: keep a cache of files, run the worker, leave nothing running.

It uses only the standard library, and keeps to Python 3.9.
"""

from __future__ import annotations

import errno
import fcntl
import importlib.util
import io
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

MARK = "edgeleaf: "
UNUSED_SECONDS = 30 * 24 * 3600
DEBIAN_NAMES = {"numpy": "python3-numpy", "PIL": "python3-pil"}


class Desktop(io.RawIOBase):
    """Standard input. The desktop sends blank lines while idle, so silence means that the link is dead."""

    patience = 60.0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = os.readv(0, [buffer]) if select.select([0], [], [], self.patience)[0] else 0
        if not count:
            sys.exit()
        return count


def say(**message: object) -> None:
    print(MARK + json.dumps(message), flush=True)


def listen(desktop: BinaryIO) -> Any:
    while not (line := desktop.readline().strip()):
        pass
    return json.loads(line)


def describe() -> dict[str, Any]:
    # Not uname: 32-bit Pi OS runs on a 64-bit kernel on a Pi 4 or 5.
    multiarch = sysconfig.get_config_var("MULTIARCH") or ""
    absent = [name for module, name in DEBIAN_NAMES.items() if not importlib.util.find_spec(module)]
    offers = ""
    if absent and multiarch.endswith("gnueabihf") and shutil.which("apt-get"):
        # This needs neither root nor a network: it only reads the package lists.
        command = ["apt-get", "-qq", "--print-uris", "--no-install-recommends", "install", *absent]
        command += ["-o", "Acquire::ForceHash=SHA256"]
        offers = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout
    return {
        "multiarch": multiarch,
        "machine": os.uname().machine,
        "glibc": os.confstr("CS_GNU_LIBC_VERSION") if "-gnu" in multiarch else "",
        "absent": absent,
        "offers": offers,
    }


def is_archive(name: str) -> bool:
    return name.endswith((".whl", ".deb"))


def holds(name: str, size: int) -> bool:
    path = Path(name)
    # A power cut can leave a file empty.
    return path.is_dir() if is_archive(name) else path.is_file() and path.stat().st_size == size


def forget_unused(wanted: list[str]) -> None:
    entries = {Path(*Path(name).parts[:2]) for name in wanted}
    for entry in Path().glob("*/*"):
        if entry in entries:
            os.utime(entry)
        elif time.time() - entry.stat().st_mtime > UNUSED_SECONDS:
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()


def receive(desktop: BinaryIO, name: str, size: int, scratch: Path) -> None:
    """An archive becomes a folder of its own name. Each appears whole, so a broken run costs one file."""
    draft, unpacked = scratch / "file", scratch / "unpacked"
    with draft.open("wb") as file:
        while size:
            size -= file.write(desktop.read(min(size, 1 << 20)))
    if name.endswith(".whl"):
        with zipfile.ZipFile(draft) as wheel:
            wheel.extractall(unpacked)
    elif name.endswith(".deb"):
        done = subprocess.run(
            ["dpkg-deb", "-x", draft, unpacked],
            capture_output=True,
            text=True,
            env={**os.environ, "LC_ALL": "C"},
        )
        if done.returncode:
            full = os.strerror(errno.ENOSPC) in done.stderr
            raise OSError(errno.ENOSPC if full else errno.EIO, f"dpkg-deb cannot unpack {name}")
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    (unpacked if is_archive(name) else draft).replace(name)


def environment(libraries: list[str]) -> dict[str, str]:
    modules: list[Path] = []
    shared: list[Path] = []
    for name in libraries:
        folder = Path(name).resolve()
        if name.endswith(".deb"):
            modules += folder.glob("usr/lib/python3/dist-packages")
            shared += sorted({path.parent for path in folder.glob("**/lib*.so.*")})
        else:
            modules.append(folder)
    return {
        **os.environ,
        "PYTHONPATH": ":".join(map(str, modules)),
        "PYTHONNOUSERSITE": "1",
        "LD_LIBRARY_PATH": ":".join(filter(None, [*map(str, shared), os.environ.get("LD_LIBRARY_PATH")])),
    }


def work(desktop: BinaryIO, order: dict[str, Any]) -> None:
    Path("job.json").write_text(order["job"])
    worker = subprocess.Popen(
        ["python3", "-m", order["worker"], "job.json"],
        stdin=subprocess.DEVNULL,
        env=environment(order["libraries"]),
        start_new_session=True,
    )
    try:
        while worker.poll() is None:
            desktop.readline()
        say(crashed=worker.returncode)  # after a result, the desktop is no longer listening
    finally:
        if worker.poll() is None:
            os.killpg(worker.pid, signal.SIGKILL)
            worker.wait()


def main() -> None:
    for each in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(each, signal.default_int_handler)
    link = Desktop()
    desktop = io.BufferedReader(link)
    say(board=describe())
    order = listen(desktop)
    link.patience = order["patience"]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "edgeleaf-bench"
    try:
        cache.mkdir(parents=True, exist_ok=True)
        os.chdir(cache)
        fcntl.flock(os.open(".", os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
        serve(desktop, order, cache / "incoming")
    except BlockingIOError:
        say(error="Another bench is running on the Pi, or is still stopping. Try again in a minute.")
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            say(error=f"The Pi's disk is full. Free space for {cache}, or send less with --max-photos.")
        else:
            say(error=f"Cannot write to {cache} on the Pi: {error.strerror}. Check its card and permissions.")


def serve(desktop: BinaryIO, order: dict[str, Any], scratch: Path) -> None:
    sizes = order["files"]
    shutil.rmtree(scratch, ignore_errors=True)
    forget_unused(list(sizes))
    missing = [name for name, size in sizes.items() if not holds(name, size)]
    say(missing=missing)
    scratch.mkdir()
    try:
        for _ in missing:
            name = listen(desktop)
            receive(desktop, name, sizes[name], scratch)
    finally:
        shutil.rmtree(scratch)
    if missing:
        os.sync()  # or the card would still be writing during the timed runs
    work(desktop, order)


if __name__ == "__main__":
    main()
