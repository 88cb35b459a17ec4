"""Search written files, and all that is packed in them, for private names."""

import base64
import io
import re
import zipfile
from contextlib import suppress

from PIL import Image

TELLTALE = "telltale"  # in the name of each private thing


def unpacked(name, data):
    """The bytes, and whatever is packed in them."""
    yield name, name.encode() + data
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as archive:
        for member in archive.namelist():
            yield from unpacked(f"{name}!{member}", archive.read(member))
    if data.startswith(b"\x89PNG") and "!" not in name:
        yield name, repr(Image.open(io.BytesIO(data)).info).encode()
    if name.endswith(".html"):
        for encoded in re.findall(rb"base64,([\w+/=]+)", data):
            yield from unpacked(f"{name}#picture", base64.b64decode(encoded))


def leaks(files, root):
    words = [word.encode(coding) for word in (TELLTALE, root.name) for coding in ("utf-8", "utf-16-le")]
    return [
        (part, data[max(at - 60, 0) : at + 60])
        for name, content in files.items()
        for part, data in unpacked(name, content)
        for word in words
        if (at := data.find(word)) >= 0
    ]


def written(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
