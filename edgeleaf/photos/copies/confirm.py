"""The strict test of a copy: laid over one another, two photos differ in nothing but exposure."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from edgeleaf.photos.copies.examine import _look
from edgeleaf.photos.copies.groups import Groups, Link
from edgeleaf.photos.copies.nearest import nearest, unit_bytes
from edgeleaf.photos.copies.outline import overlays_by_outline
from edgeleaf.photos.copies.overlay import MIN_OVERLAP, Plane
from edgeleaf.photos.copies.padding import content_mask
from edgeleaf.photos.copies.search import find_copies
from edgeleaf.photos.copies.sketch import Sketch
from edgeleaf.photos.copies.spots import overlay_by_spots
from edgeleaf.photos.photo import Photo
from edgeleaf.photos.streaming import in_batches, stream
from edgeleaf_runtime.manifest import Resize

# What may differ between copies, as a share of the picture's contrast.
RESIDUAL = 0.06
RESIDUAL_APART = 0.02  # where the capture times suggest two shots
STEADY = 0.1  # how far a hand turns and zooms between two shots of one second
CROWDED = 0.9  # another search pays while the last left no more than this share of the groups
SIDE, TURNS = 32, 8
_BACKWARDS = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-4)


def confirm(photos: Sequence[Photo], links: Sequence[Link]) -> list[Link]:
    """Enough pairs to connect each photo with its copies. `links` are pairs that look alike."""
    groups, everyone = Groups(len(photos)), range(len(photos))
    look = cache(lambda at: _look(photos[at], True))

    def judge(link: Link) -> Link | None:
        a, b = map(look, link)
        if not (a and b and a.sketch and b.sketch):
            return None
        by_outline = [each[2] for each in overlays_by_outline([a.sketch.outline, b.sketch.outline], 1)]
        overlays = [overlay_by_spots(a.sketch.spots, b.sketch.spots), *by_outline[:1]]
        for overlay in (each for each in overlays if each is not None):
            steady = np.abs(overlay[:, :2] - np.eye(2)).max() < STEADY
            two_shots = a.time and b.time and (a.time != b.time or steady)
            if _residual(a.sketch, b.sketch, overlay) < (RESIDUAL_APART if two_shots else RESIDUAL):
                return link
        return None

    with threadpool_limits(1, "blas"):
        _join_same_frames(photos, groups)
        before = len(photos)
        while True:
            for batch in in_batches(judge, ((a, b) for a, b in links if groups.of(a) != groups.of(b)), 64):
                for link in filter(None, batch):
                    groups.join(*link)
            firsts = sorted(set(map(groups.of, everyone)))
            if len(firsts) > CROWDED * before:
                return [(at, groups.of(at)) for at in everyone]
            # Close copies crowd the others out of a search's few candidates, so search again without them.
            before = len(firsts)
            sketches = {at: seen.sketch for at in firsts if (seen := look(at)) and seen.sketch}
            places = list(sketches)
            found = find_copies(list(sketches.values()), places) if len(places) > 1 else []
            links = [(places[a], places[b]) for a, b in found]


def _join_same_frames(photos: Sequence[Photo], groups: Groups) -> None:
    """Recompressed, resized, mirrored or turned by right angles. Needs no links, which may miss some."""
    grey = np.concatenate([batch.mean(3, np.float32) for batch in stream(photos, Resize(SIDE, SIDE), 256)])
    grey -= grey.mean((1, 2), keepdims=True)
    grey /= np.linalg.norm(grey, axis=(1, 2), keepdims=True) + 1e-6
    turned = [np.rot90(each, turn, (1, 2)) for each in (grey, grey[:, ::-1]) for turn in range(4)]
    coarse = unit_bytes(
        np.concatenate([each.reshape(-1, 8, 4, 8, 4).mean((2, 4)) for each in turned]).reshape(-1, 64)
    )
    count, owners = len(photos), list[int]()
    while owners != (owners := [groups.of(at) for at in range(count)]):
        for at, (other,) in enumerate(nearest(coarse, np.tile(owners, TURNS), 1)[:count].tolist()):
            if other >= 0 and np.linalg.norm(grey[at] - turned[other // count][other % count]) < RESIDUAL:
                groups.join(at, other % count)


def _residual(first: Sketch, second: Sketch, overlay: Plane) -> float:
    """The share of the contrast that no curve of brightness explains."""
    if abs(np.linalg.det(overlay[:, :2])) < 1:
        first, second, overlay = second, first, np.asarray(cv2.invertAffineTransform(overlay))
    fixed, moving = first.shade(), second.shade()
    inside, size = content_mask(moving.shape, second.content), fixed.shape[::-1]
    try:
        _, refined = cv2.findTransformECC(fixed, moving, overlay.copy(), cv2.MOTION_AFFINE, _STOP, inside, 3)
    except cv2.error:  # how it says that the two do not converge
        return 1.0
    moved = cv2.warpAffine(moving, refined, size, flags=_BACKWARDS, borderMode=cv2.BORDER_REPLICATE)
    both = cv2.warpAffine(inside, refined, size, flags=_BACKWARDS) * content_mask(fixed.shape, first.content)
    shared = cv2.erode(both, np.ones((9, 9)), borderValue=[0]) > 0
    if shared.mean() < MIN_OVERLAP:
        return 1.0
    a, b = (np.asarray(cv2.GaussianBlur(each, (0, 0), 1.5))[shared][::3] for each in (fixed, moved))
    powers = np.vander(a - a.mean(), 4)
    return float((b - powers @ np.linalg.lstsq(powers, b)[0]).std() / (b.std() + 1e-6))
