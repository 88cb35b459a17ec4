"""Held-out photos that a model has as good as seen."""

from edgeleaf.photos.groups import Groups
from edgeleaf.photos.photo import Photo
from edgeleaf.photos.survey import Survey
from edgeleaf.photos.wording import count


def leak_notes(splits: dict[str, list[Photo]], found: Survey) -> list[str]:
    places = {photo: at for at, photo in enumerate(found.digests)}
    groups = Groups(len(places))
    for a, b in found.copies:
        groups.join(places[a], places[b])
    notes = []
    for seen, held_out in ("train", "val"), ("train", "test"), ("val", "test"):
        known, photos = splits.get(seen, []), splits.get(held_out, [])
        originals = {groups.of(places[photo]): photo for photo in known}
        copies = {p: originals[group] for p in photos if (group := groups.of(places[p])) in originals}
        others, rest = set(known), set(photos) - copies.keys()
        bursts = {a: b for pair in found.bursts for a, b in (pair, pair[::-1]) if a in rest and b in others}
        if not (leaked := copies | bursts):
            continue
        kinds = (copies, "a copy or a shot of the same leaf"), (bursts, "a similar shot taken seconds apart")
        counts = " and ".join(
            f"{len(pairs):,} {'has' if len(pairs) == 1 else 'have'} {kind}" for pairs, kind in kinds if pairs
        )
        photo, twin = next(iter(leaked.items()))
        notes.append(
            f"Leak: of {count(len(photos), f'{held_out} photo')}, {counts} in {seen}, so "
            f"{held_out} scores may be too high. For example, {photo.name} and {twin.name}."
        )
    return notes


def conflict_notes(found: Survey) -> list[str]:
    pairs = [(a, b) for a, b in found.copies if a.label != b.label]
    return [
        f"Found {count(len(pairs), 'photo')} filed under two classes. For example, {a.name} and {b.name}."
        for a, b in pairs[:1]
    ]
