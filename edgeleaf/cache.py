"""Where edgeleaf keeps what it can make again."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import platformdirs

from edgeleaf.files import whole_file


def cache_folder(name: str) -> Path:
    folder = Path(os.environ.get("EDGELEAF_CACHE") or platformdirs.user_cache_dir("edgeleaf")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def remember(folder: Path, key: str, make: Callable[[], bytes]) -> bytes:
    """What `make` gave when it was last called for this key."""
    path = folder / hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()
    if not path.exists():
        data = make()
        with whole_file(path) as draft:
            draft.write_bytes(data)
    return path.read_bytes()
