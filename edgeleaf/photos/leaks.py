"""Held-out photos that a model has as good as seen."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from edgeleaf.photos.copies.groups import Groups
from edgeleaf.photos.copies.survey import Copies, Survey
from edgeleaf.photos.photo import Photo
from edgeleaf_export.wording import count


@dataclass(frozen=True)
class Leak:
    """Each leaked photo of `held_out`, with its twin in `seen`."""

    seen: str
    held_out: str
    copies: dict[Photo, Photo]
    bursts: dict[Photo, Photo]


def find_leaks(splits: Mapping[str, Sequence[Photo]], found: Survey) -> Iterator[Leak]:
    groups = Groups(found.readable, found.alike)
    for seen, held_out in ("train", "val"), ("train", "test"), ("val", "test"):
        known, photos = splits.get(seen, []), splits.get(held_out, [])
        originals = {groups.of(photo): photo for photo in known}
        copies = {p: originals[group] for p in photos if (group := groups.of(p)) in originals}
        others, rest = set(known), set(photos) - copies.keys()
        bursts = {a: b for pair in found.bursts for a, b in (pair, pair[::-1]) if a in rest and b in others}
        if copies or bursts:
            yield Leak(seen, held_out, copies, bursts)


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


def leak_notes(splits: Mapping[str, Sequence[Photo]], found: Survey) -> Iterator[tuple[str, str]]:
    """Each note, and an example that names files. `splits` are already without true copies."""
    for leak in find_leaks(splits, found):
        kinds = {
            "what looks like a shot of the same leaf": leak.copies,
            "a similar shot taken seconds apart": leak.bursts,
        }
        counts = " and ".join(
            f"{len(pairs):,} {'has' if len(pairs) == 1 else 'have'} {kind}"
            for kind, pairs in kinds.items()
            if pairs
        )
        photo, twin = next(iter((leak.copies | leak.bursts).items()))
        yield (
            f"Leak: of {count(len(splits[leak.held_out]), f'{leak.held_out} photo')}, {counts} in "
            f"{leak.seen}, so {leak.held_out} scores may be too high.",
            f"Alike in {leak.held_out} and {leak.seen}, for example: {photo.name} and {twin.name}.",
        )


def conflict_notes(found: Survey) -> Iterator[tuple[str, str]]:
    pairs = [(a, b) for a, b in found.alike if a.label != b.label]
    for a, b in pairs[:1]:
        yield (
            f"Found {count(len(pairs), 'photo')} filed under two classes.",
            f"Under two classes, for example: {a.name} and {b.name}.",
        )
