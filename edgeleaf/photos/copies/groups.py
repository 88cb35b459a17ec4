"""Groups of photos that are linked, directly or through others."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable

Link = tuple[int, int]


class Groups[Item: Hashable]:
    """Union-find. Written out because importing scipy's takes longer than opening a cached set."""

    def __init__(self, items: Iterable[Item], links: Iterable[tuple[Item, Item]] = ()) -> None:
        self._places = {item: at for at, item in enumerate(dict.fromkeys(items))}
        self._parents = list(self._places.values())
        self._sizes = [1] * len(self._places)
        for a, b in links:
            self.join(a, b)

    def of(self, item: Item) -> int:
        """The place of its group's first member."""
        at = self._places[item]
        while (parent := self._parents[at]) != at:
            self._parents[at] = self._parents[parent]
            at = parent
        return at

    def join(self, a: Item, b: Item, most: float = math.inf) -> None:
        """Join two groups, unless that would make one of more than `most`."""
        first, second = sorted((self.of(a), self.of(b)))
        if first != second and self._sizes[first] + self._sizes[second] <= most:
            self._parents[second] = first
            self._sizes[first] += self._sizes[second]

    def members(self) -> list[list[Item]]:
        groups = defaultdict(list)
        for item in self._places:
            groups[self.of(item)].append(item)
        return list(groups.values())
