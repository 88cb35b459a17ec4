"""Where edgeleaf keeps what it can make again."""

import os
from pathlib import Path

import platformdirs


def cache_folder(name: str) -> Path:
    folder = Path(os.environ.get("EDGELEAF_CACHE") or platformdirs.user_cache_dir("edgeleaf")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
