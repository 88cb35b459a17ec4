"""Put a package in place whole, and never at the cost of anything else."""

import json
import shutil
import zipfile
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import contextmanager, suppress
from importlib.resources import files as resources
from pathlib import Path
from typing import Any

from edgeleaf.models.argument import has_card
from edgeleaf.models.names import BUILT_IN, CARD
from edgeleaf.models.trained import MAX_CARD_BYTES
from edgeleaf.photos.fingerprints import FINGERPRINTS
from edgeleaf.publishing.digests import SOURCE, digest
from edgeleaf.publishing.outputs import UNKNOWN, check_writable, claim, recorded_in
from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.package import Package

Publish = Callable[[Mapping[str, bytes]], Path]


@contextmanager
def destination(folder: Path, sources: Set[str], *, given: bool) -> Iterator[Publish]:
    """Claim a folder before the long work starts, and yield the function that fills it."""
    if Path.cwd().is_relative_to(folder.resolve()):
        raise InputError(f"--out {folder} is the current folder, or contains it. Name a new folder.")

    def tidy() -> None:
        """Also mends what a killed export left."""
        if previous.exists() and not claimed.exists():
            previous.rename(claimed)
        for leftover in (draft, previous):
            shutil.rmtree(leftover, ignore_errors=True)

    def publish(files: Mapping[str, bytes]) -> Path:
        shown = place()
        folder = shown.resolve()
        replaced = {*files, *(Package(folder).manifest.files if _source_of(folder) else ())}

        def ours(at: str, names: list[str]) -> list[str]:
            return [name for name in names if Path(at, name).relative_to(folder).as_posix() in replaced]

        if folder.exists():  # files that the user added to the package stay in it
            shutil.copytree(folder, draft, symlinks=True, ignore=ours)
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
        if folder.exists():
            folder.rename(previous)
        draft.rename(folder)
        return shown

    with claim(folder, sources, given=given, folder=True, recorded=_source_of) as place:
        claimed = place().resolve()
        draft, previous = (_beside(claimed, role) for role in ("draft", "previous"))
        tidy()
        check_writable(claimed.parent)  # now, not in ten minutes
        try:
            yield publish
        finally:
            tidy()


def card_digests(model: str, with_photos: bool) -> set[str]:
    """A package with no source digest is known by the record of its model's training, if it has one."""
    with suppress(ValueError, TypeError, KeyError, zipfile.BadZipFile):  # loading the model explains these
        if model == BUILT_IN and not with_photos:
            card = resources("edgeleaf.models").joinpath("builtin/card.json").read_bytes()
            return {_training_digest(json.loads(card)["provenance"])}
        if has_card(Path(model)):
            with zipfile.ZipFile(model) as archive, archive.open(CARD) as file:
                return {_training_digest(json.loads(file.read(MAX_CARD_BYTES))["provenance"])}
    return set()


def _training_digest(record: Any) -> str:
    return digest({**record, FINGERPRINTS: None})


def _beside(folder: Path, role: str) -> Path:
    return folder.with_name(f".{folder.name}.edgeleaf-{role}")


def _source_of(folder: Path) -> Set[str]:
    if not folder.exists() and (previous := _beside(folder.resolve(), "previous")).exists():
        folder = previous
    if not folder.is_file() and not recorded_in(folder):
        return set()
    with suppress(InputError, OSError, TypeError):
        if folder.is_dir():
            provenance = Package(folder).manifest.provenance
            return {str(provenance.get(SOURCE) or _training_digest(provenance.get("source", {})))}
    return UNKNOWN
