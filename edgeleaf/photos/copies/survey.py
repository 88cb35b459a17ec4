"""What is known about each photo of a set, cached class by class."""

import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePath

from edgeleaf.photos.copies.groups import Link
from edgeleaf.photos.photo import Photo
from edgeleaf_export.cache import cache_folder, entry, load, save
from edgeleaf_export.wording import count
from edgeleaf_runtime import InputError
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.photo import prepare

log = logging.getLogger(__name__)


@dataclass
class Survey:
    digests: dict[Photo, str] = field(default_factory=dict)  # of each readable photo's bytes
    problems: dict[Photo, str] = field(default_factory=dict)  # a sentence for each of the others
    copies: list[tuple[Photo, Photo]] = field(default_factory=list)  # the surest first
    bursts: list[tuple[Photo, Photo]] = field(default_factory=list)


def survey(sides: Sequence[Sequence[Photo]]) -> Survey:
    """Check every photo, and look for its copies in its class on the other sides."""
    classes: dict[str, dict[Photo, int]] = defaultdict(dict)
    for side, photos in enumerate(sides):
        for photo in photos:
            classes[photo.label][photo] = side
    found = Survey()
    for placed in classes.values():
        members = list(placed)
        # Numbered afresh, so that a change in one class leaves the others' cache keys alone.
        numbers: dict[int, int] = {}
        digests, copies, bursts = _examined(
            members, [numbers.setdefault(side, len(numbers)) for side in placed.values()]
        )
        for photo, digest in zip(members, digests, strict=True):
            if digest:
                found.digests[photo] = digest
            else:
                found.problems[photo] = _problem(photo) or f"Cannot read {photo.name}."
        found.copies += [(members[a], members[b]) for a, b in copies]
        found.bursts += [(members[a], members[b]) for a, b in bursts]
    first: dict[str, Photo] = {}
    identical = [(first.setdefault(digest, photo), photo) for photo, digest in found.digests.items()]
    found.copies[:0] = [(a, b) for a, b in identical if a is not b]
    return found


def _examined(photos: list[Photo], sides: list[int]) -> tuple[list[str | None], list[Link], list[Link]]:
    path = None
    with suppress(OSError):  # no cache only costs time
        # A file's name may hold its capture time.
        path = entry(
            cache_folder("photos"), sides, [(each.stamp, PurePath(each.name).name) for each in photos]
        )
    if path and (data := load(path)):
        digests, copies, bursts = json.loads(data)
        # A photo can become readable without changing, as when a decoder is installed.
        if all(digest or _problem(photo) for photo, digest in zip(photos, digests, strict=True)):
            return digests, copies, bursts

    from edgeleaf.photos.copies.examine import examine  # OpenCV is slow to import

    if len(photos) >= 1000:
        log.info("Checking %s of %s", count(len(photos), "photo"), photos[0].label)
    result = examine(photos, sides)
    with suppress(OSError):
        if path:
            save(path, json.dumps(result).encode())
    return result


def _problem(photo: Photo) -> str | None:
    try:
        prepare(photo.read(), Resize(8, 8), photo.name)
    except InputError as error:
        return str(error)
    return None
