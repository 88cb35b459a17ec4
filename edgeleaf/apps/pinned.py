"""A download that is pinned by its hash, and fetched again only if the copy here does not match."""

import hashlib
import logging
import shutil
import urllib.request
from http.client import HTTPException
from pathlib import Path

from edgeleaf_export.files import whole_file
from edgeleaf_runtime.errors import EdgeleafError

log = logging.getLogger(__name__)


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def download(address: str, path: Path, sha256: str, next_step: str) -> Path:
    if path.exists() and file_hash(path) == sha256:
        return path
    log.info("  fetching %s", address.rpartition("/")[2])
    with whole_file(path) as draft:
        try:
            with urllib.request.urlopen(address, timeout=60) as response, draft.open("wb") as file:
                shutil.copyfileobj(response, file)
            if file_hash(draft) != sha256:
                raise OSError("it does not match its hash")
        except (OSError, HTTPException) as error:
            raise EdgeleafError(f"Cannot fetch {address}: {error}. {next_step}") from error
    return path
