"""Which photos of one class look alike, and which of those are copies of one picture."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from edgeleaf.photos.copies.alignment import Plane, agreement, residual
from edgeleaf.photos.copies.bursts import find_bursts
from edgeleaf.photos.copies.groups import Groups, Link
from edgeleaf.photos.copies.keypoints import align_by_keypoints, sharing_keypoints
from edgeleaf.photos.copies.nearest import nearest, unit_bytes
from edgeleaf.photos.copies.outline import align_by_outline
from edgeleaf.photos.copies.sketch import Sketch, sketch
from edgeleaf.photos.photo import Photo
from edgeleaf.photos.streaming import stream
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.parallel import in_order

KEYPOINT_CANDIDATES = 4
OUTLINE_CANDIDATES = 3
BATCH = 64  # pairs judged at once; fixed, so that the links do not depend on the threads' timing
# What may differ between copies, as a share of the picture's contrast.
RESIDUAL = 0.06
RESIDUAL_APART = 0.02  # where the capture times suggest two shots
STEADY = 0.1  # how far a hand turns and zooms between two shots of one second
CROWDED = 0.9  # another search pays while the last left no more than this share of the groups
SIDE, TURNS = 32, 8

Candidate = tuple[int, int, Plane | None]


def examine(photos: Sequence[Photo], sides: Sequence[int]) -> tuple[list[bool], list[list[Link]]]:
    """Whether each photo is readable, and the pairs that look alike, that are bursts, and that are copies."""
    if len(set(sides)) < 2:
        return [not problem for problem in in_order(Photo.problem, photos)], [[], [], []]
    seen = list(in_order(sketch, photos))
    # One of each identical file is enough, and in this order the result does not depend on names or folders.
    distinct = {each.photo.stamp: (at, each) for at, each in enumerate(seen) if each}
    places = [distinct[stamp][0] for stamp in sorted(distinct)]
    sketches = [distinct[stamp][1] for stamp in sorted(distinct)]
    with threadpool_limits(1, "blas"):  # the work is on threads already, and idle BLAS threads would spin
        alike = _find_alike(sketches, [sides[at] for at in places])
        copies = _confirm(sketches, alike) if alike else []
    bursts = find_bursts([each.time for each in sketches], [each.colours for each in sketches])
    links = [[(places[a], places[b]) for a, b in pairs] for pairs in (alike, bursts, copies)]
    return list(map(bool, seen)), links


def _find_alike(sketches: Sequence[Sketch], sides: Sequence[int]) -> list[Link]:
    """Enough pairs to connect each photo with those like it on other sides, the surest first."""
    if len(sketches) < 2:
        return []
    outlined = align_by_outline([each.outline for each in sketches], OUTLINE_CANDIDATES)
    matched = sharing_keypoints([each.keypoints for each in sketches], KEYPOINT_CANDIDATES)
    candidates: list[Candidate] = [*{frozenset(each[:2]): each for each in outlined}.values()]
    candidates += {frozenset(pair): (*pair, None) for pair in matched}.values()

    def score(a: int, b: int, warp: Plane | None) -> float:
        if warp is None:
            warp = align_by_keypoints(sketches[a].keypoints, sketches[b].keypoints)
        return 0.0 if warp is None else agreement(sketches[a], sketches[b], warp)

    across = [each for each in candidates if sides[each[0]] != sides[each[1]]]
    found = _join_passing(Groups(range(len(sketches))), across, score)
    return [(a, b) for _, a, b in sorted((-round(score, 2), a, b) for score, a, b in found)]


def _confirm(sketches: Sequence[Sketch], alike: Sequence[Link]) -> list[Link]:
    """Enough pairs to connect each photo with its copies, among the photos that look like another."""
    linked = sorted({at for link in alike for at in link})
    groups, before = Groups(linked), len(linked)
    _join_same_frames(groups, linked, [sketches[at].photo for at in linked])
    is_copy = cache(lambda a, b: _is_copy(sketches[a], sketches[b]))  # a later search finds many pairs again
    while True:
        _join_passing(groups, alike, is_copy)
        firsts = [members[0] for members in groups.members()]
        if len(firsts) > CROWDED * before:
            return [(members[0], at) for members in groups.members() for at in members[1:]]
        # Close copies crowd the others out of a search's few candidates, so search again without them.
        before = len(firsts)
        alike = [(firsts[a], firsts[b]) for a, b in _find_alike([sketches[at] for at in firsts], firsts)]


def _join_passing(
    groups: Groups[int], candidates: Iterable[Link | Candidate], score: Callable[..., float]
) -> list[tuple[float, int, int]]:
    """Join and list the pairs that score 1 or more. A pair that is in one group by now is not scored."""
    apart = (each for each in candidates if groups.of(each[0]) != groups.of(each[1]))
    found = []
    while batch := list(islice(apart, BATCH)):
        for scored, a, b in in_order(lambda each: (score(*each), each[0], each[1]), batch):
            if scored >= 1:
                groups.join(a, b)
                found.append((scored, a, b))
    return found


def _is_copy(a: Sketch, b: Sketch) -> bool:
    """The strict test: laid over one another, the two differ in nothing but exposure."""

    def fits(warp: Plane) -> bool:
        steady = np.abs(warp[:, :2] - np.eye(2)).max() < STEADY
        two_shots = a.time and b.time and (a.time != b.time or steady)
        return residual(a, b, warp) < (RESIDUAL_APART if two_shots else RESIDUAL)

    if (warp := align_by_keypoints(a.keypoints, b.keypoints)) is not None and fits(warp):
        return True
    return any(fits(each[2]) for each in islice(align_by_outline([a.outline, b.outline], 1), 1))


def _join_same_frames(groups: Groups[int], places: Sequence[int], photos: Sequence[Photo]) -> None:
    """Recompressed, resized, mirrored or turned by right angles. Needs no links, which may miss some."""
    grey = np.concatenate([batch.mean(3, np.float32) for batch in stream(photos, Resize(SIDE, SIDE), 256)])
    grey -= grey.mean((1, 2), keepdims=True)
    grey /= np.linalg.norm(grey, axis=(1, 2), keepdims=True) + 1e-6
    turned = [np.rot90(each, turn, (1, 2)) for each in (grey, grey[:, ::-1]) for turn in range(4)]
    coarse = unit_bytes(
        np.concatenate([each.reshape(-1, 8, 4, 8, 4).mean((2, 4)) for each in turned]).reshape(-1, 64)
    )
    count, owners = len(photos), list[int]()
    while owners != (owners := list(map(groups.of, places))):
        for at, (other,) in enumerate(nearest(coarse, np.tile(owners, TURNS), 1)[:count].tolist()):
            if other >= 0 and np.linalg.norm(grey[at] - turned[other // count][other % count]) < RESIDUAL:
                groups.join(places[at], places[other % count])
