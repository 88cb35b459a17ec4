"""Dealing whole groups of photos into splits."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence

SHARE = 0.15  # of each class, for each split that is made


def deal(labels: Sequence[str], groups: Sequence[int], held_out: Sequence[str]) -> list[str]:
    """Each photo's split: "train" or one of `held_out`. A group is never divided."""
    members: dict[int, Counter[str]] = defaultdict(Counter)
    for label, group in zip(labels, groups, strict=True):
        members[group][label] += 1
    shares = {"train": 1 - SHARE * len(held_out)} | dict.fromkeys(held_out, SHARE)
    totals = Counter(labels)
    dealt: dict[str, Counter[str]] = {split: Counter() for split in shares}
    sides = {}
    for group in sorted(members, key=_shuffled):
        label = members[group].most_common(1)[0][0]
        sides[group] = min(shares, key=lambda split: dealt[split][label] / (shares[split] * totals[label]))
        dealt[sides[group]].update(members[group])
    return [sides[group] for group in groups]


def _shuffled(group: int) -> bytes:
    # A hash keeps its order across versions of Python and numpy, which their generators do not promise.
    return hashlib.sha256(f"edgeleaf split {group}".encode()).digest()
