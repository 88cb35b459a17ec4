"""What is known about each photo of a set, cached class by class."""

import itertools
import json
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath

from edgeleaf.photos.copies.groups import Groups, Link
from edgeleaf.photos.photo import Photo
from edgeleaf_export.cache import cache_folder, entry, load, save
from edgeleaf_export.wording import count

log = logging.getLogger(__name__)
Pair = tuple[Photo, Photo]
Copies = dict[Photo, tuple[Photo, ...]]  # for each photo that has copies, its whole group


@dataclass(frozen=True)
class Survey:
    readable: list[Photo]
    problems: dict[Photo, str]  # a sentence for each of the others
    alike: list[Pair]  # copies and second shots of a leaf, the surest first
    bursts: list[Pair]
    copies: Copies  # those that are one picture, and not a second shot or a similar leaf


def survey(photos: Sequence[Photo], settled: Sequence[Photo] = ()) -> Survey:
    """Check every photo, and look for its copies in its class. The `settled` are not compared together."""
    classes: dict[str, dict[Photo, int]] = defaultdict(dict)
    numbers: dict[str, Iterator[int]] = defaultdict(itertools.count)
    for photo in settled:
        classes[photo.label][photo] = -1
    for photo in photos:  # numbered within the class, so that a change in another leaves its cache key alone
        classes[photo.label][photo] = next(numbers[photo.label])
    readable, problems = [], {}
    alike, bursts, copies = found = list[Pair](), list[Pair](), list[Pair]()
    for sides in classes.values():
        members = list(sides)
        decoded, links = _examined(members, list(sides.values()))
        for photo, is_readable in zip(members, decoded, strict=True):
            if is_readable:
                readable.append(photo)
            else:
                problems[photo] = photo.problem() or f"Cannot read {photo.name}."
        for pairs, more in zip(found, links, strict=True):
            pairs += [(members[a], members[b]) for a, b in more]
    first: dict[str, Photo] = {}
    identical = [(a, b) for b in readable if (a := first.setdefault(b.stamp, b)) is not b]
    groups = map(tuple, Groups(readable, identical + copies).members())
    pictures = {photo: each for each in groups if len(each) > 1 for photo in each}
    return Survey(readable, problems, identical + alike, bursts, pictures)


def _examined(photos: list[Photo], sides: list[int]) -> tuple[list[bool], list[list[Link]]]:
    path = None
    with suppress(OSError):  # no cache only costs time
        # A file's name may hold its capture time.
        key = sides, [(each.stamp, PurePath(each.name).name) for each in photos]
        path = entry(cache_folder("photos"), key)
    if path and (data := load(path)):
        decoded, links = json.loads(data)
        # A photo can become readable without changing, as when a decoder is installed.
        if all(is_readable or photo.problem() for photo, is_readable in zip(photos, decoded, strict=True)):
            return decoded, links

    from edgeleaf.photos.copies.search import examine  # OpenCV is slow to import

    if len(photos) >= 1000:
        log.info("Checking %s of %s", count(len(photos), "photo"), photos[0].label)
    result = examine(photos, sides)
    with suppress(OSError):
        if path:
            save(path, json.dumps(result).encode())
    return result
