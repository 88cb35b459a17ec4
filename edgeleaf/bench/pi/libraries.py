"""The wheels and Debian packages that a Pi needs, fetched on the desktop and kept for next time."""

import logging
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from edgeleaf.apps.pinned import download, file_hash
from edgeleaf_export.cache import cache_folder
from edgeleaf_runtime.errors import EdgeleafError, InputError, last_line

log = logging.getLogger(__name__)

Version = tuple[int, int]
OLDEST_PYTHON = (3, 9)
NEWEST_32_BIT_PYTHON = (3, 11)  # tflite-runtime's last wheel
ARCHITECTURES = {"aarch64-linux-gnu": "aarch64", "arm-linux-gnueabihf": "armv7l"}
_OFFER = re.compile(r"^'(https?://\S+)' \S+ \d+ SHA256:([0-9a-f]{64})$", re.MULTILINE)


@dataclass(frozen=True)
class Board:
    python: Version
    multiarch: str
    machine: str
    glibc: str  # "glibc 2.36"
    absent: list[str]  # Debian's names for what its Python lacks
    offers: str  # where its apt would get them


def check_python(python: Version) -> None:
    if python < OLDEST_PYTHON:
        raise InputError(
            f"The Pi has Python {_dotted(python)}, and edgeleaf needs {_dotted(OLDEST_PYTHON)} or later. "
            "Install Raspberry Pi OS Bookworm or a later 64-bit release."
        )


def requirements(board: Board, engines: Sequence[str], handcrafted: bool = False) -> list[str]:
    """`handcrafted` is for a package that takes handcrafted features."""
    architecture = ARCHITECTURES.get(board.multiarch)
    if not architecture or board.machine == "armv6l":
        raise InputError(
            f"The host is {board.machine} ({board.multiarch or 'not Linux'}), which has no engine here. "
            "Use a Pi 2, Zero 2 or later, or install edgeleaf there and run --device cpu."
        )
    if architecture == "armv7l":
        if board.python > NEWEST_32_BIT_PYTHON:
            raise InputError(
                f"No engine is published for 32-bit Python {_dotted(board.python)}. "
                "Install 64-bit Raspberry Pi OS, or 32-bit Bookworm."
            )
        if set(engines) != {"litert"}:
            raise InputError("Only LiteRT runs on 32-bit Raspberry Pi OS. Leave out --engine.")
        if handcrafted:
            raise InputError(
                "This package needs OpenCV, which has no 32-bit wheel. Use 64-bit Raspberry Pi OS."
            )
        return ["tflite-runtime>=2.13"]
    old = "litert" in engines and board.python < (3, 10)
    litert = "tflite-runtime>=2.13" if old else "ai-edge-litert"
    wheels = [litert if engine == "litert" else engine for engine in engines]
    wheels += ["opencv-python-headless<4.12" if old else "opencv-python-headless"] * handcrafted
    return [*wheels, "numpy<2" if old else "numpy", "pillow", "pillow-heif"]


def fetch(board: Board, engines: Sequence[str], handcrafted: bool = False) -> list[Path]:
    wanted = requirements(board, engines, handcrafted)
    # No 32-bit wheel of numpy or Pillow is published, so those are Debian's.
    debs = _debs(board) if ARCHITECTURES[board.multiarch] == "armv7l" and board.absent else []
    return [*(_wheel(board, requirement) for requirement in wanted), *debs]


def _wheel(board: Board, requirement: str) -> Path:
    architecture, glibc = ARCHITECTURES[board.multiarch], int(board.glibc.split(".")[1])
    key = f"{architecture}-python{_dotted(board.python)}-glibc{glibc}-{re.sub(r'[<>=]', '_', requirement)}"
    folder = cache_folder("pi") / key
    for kept in folder.glob("*/*.whl"):  # each lies in a folder that is named by its hash
        if file_hash(kept) == kept.parent.name:
            return kept
    log.info("  fetching %s for %s", requirement, architecture)
    tags = [f"manylinux_2_{minor}" for minor in range(glibc, 16, -1)] + ["manylinux2014"]
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", "--no-input"]
    command += [f"--python-version={_dotted(board.python)}", "--disable-pip-version-check", "--retries=2"]
    command += [f"--platform={tag}_{architecture}" for tag in tags]
    with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
        done = subprocess.run([*command, "--dest", draft, requirement], capture_output=True, text=True)
        if done.returncode:
            raise EdgeleafError(
                f"Cannot fetch {requirement} for Python {_dotted(board.python)} on {architecture}: "
                f"{last_line(done.stderr)}. "
                "Check this computer's network, and that the Pi runs Bookworm or later."
            )
        (wheel,) = Path(draft).iterdir()
        home = folder / file_hash(wheel)
        home.mkdir(parents=True, exist_ok=True)
        return wheel.replace(home / wheel.name)


def _debs(board: Board) -> list[Path]:
    instead = f"Run on the Pi: sudo apt update && sudo apt install {' '.join(board.absent)}"
    offers = _OFFER.findall(board.offers)
    if not offers:
        raise EdgeleafError(
            f"The Pi lacks {' and '.join(board.absent)}, and its apt lists no source. {instead}"
        )
    folder = cache_folder("pi")
    return [download(address, folder / f"{digest}.deb", digest, instead) for address, digest in offers]


def _dotted(version: Version) -> str:
    return ".".join(map(str, version))
