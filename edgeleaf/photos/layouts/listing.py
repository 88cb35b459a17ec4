"""What a folder or a zip holds, in one form for both."""

import logging
import os
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from edgeleaf.photos.photo import Photo, open_zip
from edgeleaf_export.wording import count, some
from edgeleaf_runtime import InputError

MAX_FILES = 500_000
MAX_INFLATION = 200  # photos barely compress; even a BMP of a leaf on white stays far below this
# GIF and AVIF are here so that they are reported as photos that cannot be read.
SUFFIXES = tuple(".jpg .jpeg .jpe .jfif .mpo .png .webp .bmp .tif .tiff .heic .heif .gif .avif".split())  # noqa: SIM905
RAW = (".dng", ".cr2", ".nef", ".arw")  # they start like a TIFF, but only their thumbnail would be read
SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP|BM....\0{4}|II\*\0|MM\0\*|GIF8|....ftyp(hei[cx]|mif1|avif)",
    re.DOTALL,
)
# The digest in each picture and result, the version in a package's manifest, and a trained model's card.
OWN_OUTPUT = re.compile(rb'edgeleaf-[0-9a-f]{32}|"edgeleaf": "[0-9]|edgeleaf\.jsonPK')
OWN_SUFFIXES = (".png", ".json", ".csv", ".html", ".md", ".tex", ".tflite", ".keras", ".apk")
JUNK = {"__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "@eadir", "icon\r"}

log = logging.getLogger(__name__)
Parts = tuple[str, ...]


@dataclass
class Folder:
    """Names are in one Unicode form, so that a set lists alike on every system."""

    name: str  # what a message calls it
    folders: dict[str, Folder] = field(default_factory=dict)
    photos: list[tuple[str, Photo]] = field(default_factory=list)
    other_files: list[Photo] = field(default_factory=list)

    def walk(self, parts: Parts = ()) -> Iterator[tuple[Parts, Folder]]:
        yield parts, self
        for name in sorted(self.folders):
            yield from self.folders[name].walk((*parts, name))

    def all_photos(self) -> list[Photo]:
        return [photo for _, each in self.walk() for _, photo in sorted(each.photos, key=lambda p: p[0])]

    def all_other_files(self) -> list[Photo]:
        return [file for _, each in self.walk() for file in each.other_files]

    def has_photos(self) -> bool:
        return any(each.photos for _, each in self.walk())

    def filled(self) -> dict[str, Folder]:
        """The subfolders that hold photos at any depth."""
        return {name: each for name, each in sorted(self.folders.items()) if each.has_photos()}


def list_set(path: Path) -> Folder:
    if not path.exists():
        raise InputError(f"No photos at {path}: the path does not exist. Check it.")
    return _tree(path, _in_folder(path) if path.is_dir() else _in_zip(path))


def find_photos(folder: str | os.PathLike[str]) -> list[Path]:
    """The photo files under a folder, at any depth, sorted."""
    root = _tree(Path(folder), _in_folder(Path(folder)))
    if others := sorted(file.name for file in root.all_other_files()):
        log.warning("Left out %s other than photos: %s.", count(len(others), "file"), some(others))
    return sorted(Path(photo.name) for photo in root.all_photos())


def _tree(path: Path, entries: Iterable[tuple[Parts, Photo | None]]) -> Folder:
    listed = list(islice(entries, MAX_FILES + 1))
    if len(listed) > MAX_FILES:
        raise InputError(f"{path} holds over {MAX_FILES:,} files. Pass the photos' own folder, or a sample.")
    root = Folder(str(path))
    for parts, photo in listed:
        folder = root
        names = [unicodedata.normalize("NFC", part) for part in parts]
        for name in names[:-1] if photo else names:
            if name not in folder.folders:
                folder.folders[name] = Folder(f"{folder.name}{os.sep}{name}")
            folder = folder.folders[name]
        if photo and _is_photo(photo):
            folder.photos.append((names[-1], photo))
        elif photo:
            folder.other_files.append(photo)
    for _, folder in root.walk():
        for name, each in list(folder.folders.items()):
            if not each.has_photos() and any(map(is_own_output, each.all_other_files())):
                del folder.folders[name]
    return root


def _is_photo(file: Photo) -> bool:
    """By its extension, or else by its first bytes. A picture that edgeleaf drew is none."""
    name = file.name.lower()
    if name.endswith(SUFFIXES) and not name.endswith(".png"):
        return True
    head = b""
    with suppress(InputError):
        head = file.read(256)
    is_picture = name.endswith(".png") or (not name.endswith(RAW) and SIGNATURE.match(head))
    return bool(is_picture) and not OWN_OUTPUT.search(head)


def is_own_output(file: Photo) -> bool:
    """Whether an edgeleaf command wrote it. A command that is run inside a set writes there by default."""
    with suppress(InputError):
        return file.name.lower().endswith(OWN_SUFFIXES) and bool(OWN_OUTPUT.search(file.read()))
    return False


def _is_junk(name: str) -> bool:
    return name.startswith(".") or name.lower() in JUNK


def _in_folder(root: Path) -> Iterator[tuple[Parts, Photo | None]]:
    """Each file with its Photo, and each folder with None."""
    pending: list[tuple[Parts, tuple[Path, ...]]] = [((), (root.resolve(),))]
    while pending:
        parts, ancestry = pending.pop()
        shown = root.joinpath(*parts)
        try:
            entries = [entry for entry in os.scandir(ancestry[-1]) if not _is_junk(entry.name)]
        except OSError as error:
            raise InputError(f"Cannot list the folder {shown}: {error.strerror}. Check it.") from error
        for entry in entries:
            inside = (*parts, entry.name)
            if entry.is_dir():
                if (real := Path(entry.path).resolve()) not in ancestry:  # a link may lead back up
                    pending.append((inside, (*ancestry, real)))
                    yield inside, None
            elif entry.is_file() or entry.is_symlink():  # a dead link is an unreadable photo
                yield inside, Photo("", f"{shown}{os.sep}{entry.name}", "", entry.path)


def _in_zip(path: Path) -> Iterator[tuple[Parts, Photo | None]]:
    file = str(path.resolve())
    for info in _members(path, file):
        # Windows PowerShell writes backslashes.
        parts = tuple(
            part for part in info.filename.replace("\\", "/").split("/") if part not in ("", ".", "..")
        )
        if not parts or any(map(_is_junk, parts)):
            continue
        photo = Photo("", str(path.joinpath(*parts)), "", file, info.filename)
        yield parts, None if info.filename.endswith(("/", "\\")) else photo


def _members(path: Path, file: str) -> list[zipfile.ZipInfo]:
    unpack = "Unpack it and pass the folder."
    try:
        members = open_zip(file).infolist()
    except UnicodeDecodeError as error:
        raise InputError(f"The names inside {path} are not UTF-8. {unpack}") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check it.") from error
    except (zipfile.BadZipFile, NotImplementedError) as error:
        raise InputError(
            f"{path} is not a folder or a complete zip. Pass one that has a folder of photos for each class."
        ) from error
    if any(info.flag_bits & 1 for info in members):
        raise InputError(f"{path} needs a password. {unpack}")
    # Only these two can be read with a bound on memory.
    if any(info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for info in members):
        raise InputError(f"{path} uses a compression other than deflate. {unpack}")
    if sum(info.file_size for info in members) > max(1 << 30, MAX_INFLATION * path.stat().st_size):
        raise InputError(f"{path} unpacks to over {MAX_INFLATION} times its size, unlike photos. Check it.")
    return members
