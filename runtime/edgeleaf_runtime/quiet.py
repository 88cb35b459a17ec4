"""Keep the engines' native log lines off the user's terminal."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_lock = threading.RLock()


@contextmanager
def quiet(log: str = os.devnull) -> Iterator[None]:
    """Point file descriptor 2 at `log`. LiteRT and TensorFlow print there with no switch to stop it."""
    with _lock:
        sys.stderr.flush()
        saved, sink = os.dup(2), os.open(log, os.O_WRONLY | os.O_CREAT)
        try:
            os.dup2(sink, 2)
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)
            os.close(sink)
