"""Which of the photos that look alike are one picture, and not a second shot or a similar leaf."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import PurePath

from edgeleaf.photos.copies.groups import Groups, Link
from edgeleaf.photos.copies.survey import Survey
from edgeleaf.photos.photo import Photo
from edgeleaf_export.cache import cache_folder, remember
from edgeleaf_export.wording import count

Copies = dict[Photo, tuple[Photo, ...]]  # for each photo that has copies, its whole group


def same_pictures(found: Survey) -> Copies:
    places = {digest: at for at, digest in enumerate(dict.fromkeys(found.digests.values()))}
    groups, classes = Groups(len(places)), defaultdict(list)
    for a, b in found.copies:
        if found.digests[a] != found.digests[b]:
            classes[a.label].append((found.digests[a], found.digests[b]))
    photos = {digest: photo for photo, digest in found.digests.items()}
    for pairs in classes.values():
        digests = sorted({digest for pair in pairs for digest in pair})
        number = {digest: at for at, digest in enumerate(digests)}
        links = list(dict.fromkeys((number[a], number[b]) for a, b in pairs))
        for a, b in json.loads(_confirmed([photos[digest] for digest in digests], links)):
            groups.join(places[digests[a]], places[digests[b]])
    members = defaultdict(list)
    for photo, digest in found.digests.items():
        members[groups.of(places[digest])].append(photo)
    return {photo: each for each in map(tuple, members.values()) if len(each) > 1 for photo in each}


def counted_once(
    photos: Sequence[Photo], seen: Sequence[Photo], copies: Copies
) -> tuple[list[Photo], list[Photo]]:
    """The photos that have no copy in `seen`, and the first of each group among those."""

    def first(photo: Photo) -> Photo:
        return copies.get(photo, (photo,))[0]

    leaked = set(map(first, seen))
    new = [photo for photo in photos if first(photo) not in leaked]
    kept = {first(photo): photo for photo in reversed(new)}
    return new, [photo for photo in new if kept[first(photo)] == photo]


def left_out_notes(name: str, photos: int, kept: int, leaked: int, why: str) -> list[str]:
    causes = {why: leaked, "as extra copies, so that each picture counts once": photos - kept - leaked}
    counts = ", and ".join(f"{number:,} {cause}" for cause, number in causes.items() if number)
    rest = f"That leaves {kept:,}." if kept else "None is left."
    return [f"Of {count(photos, f'{name} photo')}, left out {counts}. {rest}"] if counts else []


def _confirmed(photos: Sequence[Photo], links: Sequence[Link]) -> bytes:
    @cache
    def make() -> bytes:
        from edgeleaf.photos.copies.confirm import confirm  # OpenCV is slow to import

        return json.dumps(confirm(photos, links)).encode()

    # A file's name may hold its capture time.
    key = "same", links, [(photo.stamp, PurePath(photo.name).name) for photo in photos]
    with suppress(OSError):  # no cache only costs time
        return remember(cache_folder("photos"), key, make)
    return make()
