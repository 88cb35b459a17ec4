"""Photos that must stay on one side of a split."""

import math

Link = tuple[int, int]


class Groups:
    """Union-find. Written out because importing scipy's takes longer than opening a cached set."""

    def __init__(self, count: int) -> None:
        self._parents = list(range(count))
        self._sizes = [1] * count

    def of(self, photo: int) -> int:
        while (parent := self._parents[photo]) != photo:
            self._parents[photo] = self._parents[parent]
            photo = parent
        return photo

    def join(self, a: int, b: int, most: float = math.inf) -> None:
        """Join two photos' groups, unless that would make one of more than `most`."""
        a, b = sorted((self.of(a), self.of(b)))
        if a != b and self._sizes[a] + self._sizes[b] <= most:
            self._parents[b] = a
            self._sizes[a] += self._sizes[b]
