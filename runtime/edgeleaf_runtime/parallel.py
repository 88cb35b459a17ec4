"""Work spread over threads, which pays because the decoders and the engines release the GIL."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
MOST_AT_ONCE = 8  # items in a task
AHEAD = 4  # tasks in hand for each worker, so that a slow one does not idle the others


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


WORKERS = min(usable_cores(), 8)  # for work in which each thread holds a model, or a camera's photo


def in_order(work: Callable[[T], R], items: Iterable[T], workers: int = WORKERS) -> Iterator[R]:
    """Like Executor.map, which would read all the items at once."""
    # Waking this thread for each small photo costs a tenth of the work. A stream may be live, though.
    size = min(MOST_AT_ONCE, 1 + len(items) // (AHEAD * workers)) if isinstance(items, Sized) else 1
    remaining = iter(items)
    pending: deque[Future[list[R]]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        while some := list(islice(remaining, size)):
            pending.append(pool.submit(list, map(work, some)))
            while pending and (len(pending) >= AHEAD * workers or pending[0].done()):
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
