"""Copies of a model, shared by threads and safe across a fork."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from contextlib import ExitStack
from queue import SimpleQueue
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from edgeleaf_runtime.engines import Model
from edgeleaf_runtime.photo import Pixels

_pools: WeakSet[Pool] = WeakSet()
_registering = threading.Lock()
_forking = ExitStack()  # the locks that are held across a fork


class Pool:
    """An engine serves one caller at a time, so callers that overlap each get a copy, up to `most`."""

    def __init__(self, load: Callable[[], Model], most: int) -> None:
        self._load, self._most, self._copies = load, most, 0
        self._idle: SimpleQueue[Model] = SimpleQueue()
        self._borrowing = threading.Lock()
        with _registering:
            _pools.add(self)
        self._idle.put(self._borrow())  # a model that does not load fails now

    def run(self, batch: Pixels) -> list[NDArray[np.float32]]:
        held = [self._borrow()]  # in a list, so that no reference outlasts the loan
        try:
            return held[0](batch)
        finally:
            self._idle.put(held.pop())

    def _borrow(self) -> Model:
        with self._borrowing:
            if self._idle.empty() and self._copies < self._most:
                self._idle.put(self._load())
                self._copies += 1
            return self._idle.get()


def _unload_all() -> None:
    """A child inherits an engine's locks but not its threads, so both processes load it afresh."""
    _forking.enter_context(_registering)
    for pool in list(_pools):
        _forking.enter_context(pool._borrowing)
        while pool._copies:
            pool._idle.get()  # waits for a copy that is in use
            pool._copies -= 1


def _resume() -> None:
    _forking.pop_all().close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_unload_all, after_in_parent=_resume, after_in_child=_resume)
