"""Held-out photos that a model has as good as seen."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from edgeleaf.photos.copies.groups import Groups
from edgeleaf.photos.copies.survey import Survey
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
    places = {photo: at for at, photo in enumerate(found.digests)}
    groups = Groups(len(places))
    for a, b in found.copies:
        groups.join(places[a], places[b])
    for seen, held_out in ("train", "val"), ("train", "test"), ("val", "test"):
        known, photos = splits.get(seen, []), splits.get(held_out, [])
        originals = {groups.of(places[photo]): photo for photo in known}
        copies = {p: originals[group] for p in photos if (group := groups.of(places[p])) in originals}
        others, rest = set(known), set(photos) - copies.keys()
        bursts = {a: b for pair in found.bursts for a, b in (pair, pair[::-1]) if a in rest and b in others}
        if copies or bursts:
            yield Leak(seen, held_out, copies, bursts)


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
    pairs = [(a, b) for a, b in found.copies if a.label != b.label]
    for a, b in pairs[:1]:
        yield (
            f"Found {count(len(pairs), 'photo')} filed under two classes.",
            f"Under two classes, for example: {a.name} and {b.name}.",
        )
