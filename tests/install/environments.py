"""Fresh Python environments, outside the checkout and blind to it."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PINNED = ("--constraints", ROOT / "constraints.txt")


def run(*command, cwd=None):
    """The command's standard output."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return done.stdout


def uv(*arguments):
    return run(sys.executable, "-m", "uv", *arguments)


def install(folder, *requirements, python=sys.executable):
    """The bin/ of a new environment that holds only these."""
    uv("venv", "--python", python, folder)
    uv("pip", "install", "--python", folder / "bin/python", *requirements)
    return folder / "bin"
