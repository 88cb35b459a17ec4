"""The group split: related photos stay on one side."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from edgeleaf.photos.copies.groups import Groups
from edgeleaf.photos.copies.survey import Survey
from edgeleaf.photos.photo import Photo

SHARE = 0.15  # of each class, for each split that is made
MAX_BURST = 40


def group(photos: Sequence[Photo], found: Survey) -> list[list[Photo]]:
    """Copies and bursts together, in an order that is random but depends only on the photos' bytes."""
    sizes = Counter(photo.label for photo in photos)
    # Likeness chains, and a steady photographer never pauses. A third of a class leaves one for each split.
    most_alike = {label: size // 3 for label, size in sizes.items()}
    most_shots = {label: min(size // 3, max(8, size // 20), MAX_BURST) for label, size in sizes.items()}
    groups, pool = Groups(photos), set(photos)
    firsts: dict[Photo, Photo] = {}
    for photo in pool & found.copies.keys():  # however many they are
        groups.join(firsts.setdefault(found.copies[photo][0], photo), photo)
    for links, most in (found.alike, most_alike), (found.bursts, most_shots):
        for a, b in links:
            if a in pool and b in pool:
                groups.join(a, b, most[a.label])
    # The hash's head picks a group's speaker and its tail the place, or big groups would come first.
    return sorted(groups.members(), key=lambda each: min(photo.stamp for photo in each)[::-1])


def group_split(groups: Sequence[Sequence[Photo]], held_out: Sequence[str]) -> dict[Photo, str]:
    """Each photo's split: "train" or one of at most two in `held_out`. A group is never divided."""
    classes = defaultdict(list)
    for members in groups:
        classes[members[0].label].append(members)
    sides = {photo: "train" for members in groups for photo in members}
    for left in classes.values():
        wanted = SHARE * sum(map(len, left))
        for split in held_out:
            taken = _take([len(members) for members in left], wanted)
            sides |= {photo: split for at in taken for photo in left[at]}
            # Each split draws from its own end, so a few more photos move only a few between splits.
            left = [members for at, members in enumerate(left) if at not in taken][::-1]
    return sides


def _take(sizes: list[int], wanted: float) -> set[int]:
    """The first groups that bring the count nearer `wanted`: at least one, but never the last one left."""
    taken: set[int] = set()
    for at, size in enumerate(sizes):
        if size < 2 * wanted and len(taken) < len(sizes) - 2:
            taken.add(at)
            wanted -= size
    return taken or ({sizes.index(min(sizes))} if len(sizes) > 1 else set())
