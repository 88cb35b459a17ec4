"""Read a package's files, checked against their hashes, from a folder, its zip or a lone .tflite."""

from __future__ import annotations

import io
import os
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import FIXED, LABELS, MANIFEST, TFLITE, Manifest, damaged, edited
from edgeleaf_runtime.manifest import sha256 as sha256

MAX_FILE_BYTES = 2**31  # flatbuffers and protobuf both stop here
# A file cannot hold its own hash, so the manifest inside model.tflite hashes the bytes before its zip.
FLATBUFFER = "flatbuffer"
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)


class Package:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._model: bytes | None = None  # set for a lone .tflite
        self._prefix = ""  # the folder inside a zip
        if not self.path.exists():
            raise InputError(f"No package at {self.path}. Check the path, or make one with edgeleaf export.")
        try:
            self.manifest_file = self._open()  # as stored, which may be in an older format
            self.manifest = Manifest.from_json(self.manifest_file, str(self.path))
            if self._model is None:
                self._check_unedited()
            else:
                self._check_flatbuffer(self._model)
        except _ZIP_ERRORS as error:
            raise damaged(str(self.path), "it is cut short or is not an edgeleaf package") from error

    @property
    def lone(self) -> bool:
        """Whether this is a .tflite on its own."""
        return self._model is not None

    def has(self, name: str) -> bool:
        """Whether this copy holds the file: a deployed one may have dropped those it does not run."""
        if self._model is not None:
            return name == TFLITE
        return name in self.manifest.files and self._exists(name)

    def read(self, name: str) -> bytes:
        if not self.has(name):
            raise InputError(f"The package {self.path} has no {name}. Use the whole exported folder.")
        if self._model is not None:
            return self._model
        try:
            data = self._read_unchecked(name)
        except _ZIP_ERRORS as error:
            raise damaged(str(self.path), f"{name} cannot be unpacked") from error
        if sha256(data) != self.manifest.files[name]:
            raise damaged(str(self.path), f"{name} does not match its hash in {MANIFEST}")
        return data

    def _open(self) -> bytes:
        if self.path.is_file():
            with self.path.open("rb") as file:
                if file.read(8)[4:] == b"TFL3":  # it ends in a zip, and is read as one
                    self._check_size(TFLITE, self.path.stat().st_size)
                    self._model = self.path.read_bytes()
            with zipfile.ZipFile(self.path) as archive:
                found = [name for name in archive.namelist() if name.split("/")[-1] == MANIFEST]
            if len(found) > 1:
                raise InputError(f"{self.path} holds {len(found)} packages. Zip one at a time.")
            self._prefix = found[0][: -len(MANIFEST)] if found else ""
        if not self._exists(MANIFEST):
            if self.lone:
                raise InputError(f"{self.path} was not written by edgeleaf export: it holds no manifest.")
            raise InputError(
                f"{self.path} is not an edgeleaf package: it has no {MANIFEST}. "
                "Give the folder that edgeleaf export wrote, its zip, or its model.tflite."
            )
        return self._read_unchecked(MANIFEST)

    def _check_unedited(self) -> None:
        """Against the other copies of what the manifest says: one from edgeleaf 0.1 has no checksum."""
        manifest, labels = self.manifest, self.manifest.labels_file
        if LABELS in manifest.files and manifest.files[LABELS] != sha256(labels):
            raise edited(str(self.path), MANIFEST)
        if self.has(LABELS) and self._read_unchecked(LABELS).splitlines() != labels.splitlines():
            raise edited(str(self.path), LABELS)
        inner = manifest
        if self.has(TFLITE):
            model = self.path / TFLITE if self.path.is_dir() else None  # of which only the end is read
            # A damaged model is refused when it is loaded, and does not stop the other engines.
            with suppress(*_ZIP_ERRORS, KeyError, OSError):
                file = model or io.BytesIO(self._read_unchecked(TFLITE))
                with zipfile.ZipFile(file) as archive:
                    self._check_size(MANIFEST, archive.getinfo(MANIFEST).file_size)
                    inner = Manifest.from_json(archive.read(MANIFEST), str(self.path))
        if any(getattr(inner, key) != getattr(manifest, key) for key in FIXED):
            raise edited(str(self.path), MANIFEST)

    def _check_flatbuffer(self, model: bytes) -> None:
        with zipfile.ZipFile(io.BytesIO(model)) as archive:
            end = min(member.header_offset for member in archive.infolist())
        if sha256(model[:end]) != self.manifest.files.get(FLATBUFFER):
            raise damaged(str(self.path), "the model does not match its hash")

    def _exists(self, name: str) -> bool:
        if self.path.is_dir():
            return (self.path / name).is_file()
        with zipfile.ZipFile(self.path) as archive:
            return self._prefix + name in archive.namelist()

    def _read_unchecked(self, name: str) -> bytes:
        if self.path.is_dir():
            self._check_size(name, (self.path / name).stat().st_size)
            return (self.path / name).read_bytes()
        with zipfile.ZipFile(self.path) as archive:
            self._check_size(name, archive.getinfo(self._prefix + name).file_size)
            return archive.read(self._prefix + name)

    def _check_size(self, name: str, size: int) -> None:
        if size > MAX_FILE_BYTES:
            raise InputError(f"{name} in {self.path} is larger than 2 GB, the limit for a package's file.")
