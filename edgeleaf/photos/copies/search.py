"""Which photos of one class are copies of one another."""

from collections.abc import Sequence

from edgeleaf.photos.copies.groups import Groups, Link
from edgeleaf.photos.copies.outline import overlays_by_outline
from edgeleaf.photos.copies.overlay import Plane, agreement
from edgeleaf.photos.copies.sketch import Sketch
from edgeleaf.photos.copies.spots import overlay_by_spots, sharing_spots
from edgeleaf.photos.streaming import in_batches

SPOT_CANDIDATES = 4
OUTLINE_CANDIDATES = 3

Candidate = tuple[int, int, Plane | None]


def find_copies(sketches: Sequence[Sketch], sides: Sequence[int]) -> list[Link]:
    """Enough pairs to connect each photo with its copies on other sides, the surest first."""
    outlined = overlays_by_outline([each.outline for each in sketches], OUTLINE_CANDIDATES)
    spotted = sharing_spots([each.spots for each in sketches], SPOT_CANDIDATES)
    candidates: list[Candidate] = [*{frozenset(each[:2]): each for each in outlined}.values()]
    candidates += {frozenset(pair): (*pair, None) for pair in spotted}.values()

    def judge(candidate: Candidate) -> tuple[float, int, int]:
        a, b, overlay = candidate
        if overlay is None:
            overlay = overlay_by_spots(sketches[a].spots, sketches[b].spots)
        return 0.0 if overlay is None else agreement(sketches[a], sketches[b], overlay), a, b

    groups = Groups(len(sketches))
    open_questions = (
        (a, b, overlay)
        for a, b, overlay in candidates
        if sides[a] != sides[b] and groups.of(a) != groups.of(b)
    )
    found = []
    for batch in in_batches(judge, open_questions, 64):
        for score, a, b in batch:
            if score >= 1:
                groups.join(a, b)
                found.append((-round(score, 2), a, b))
    return [(a, b) for _, a, b in sorted(found)]
