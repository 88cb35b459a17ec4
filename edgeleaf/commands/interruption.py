"""Let Ctrl-C end a job early instead of abandoning it."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)


@contextmanager
def interruptible(interruption: threading.Event, wanted: bool | Callable[[], bool]) -> Iterator[None]:
    """The first Ctrl-C sets `interruption`, if that is `wanted`. Any other raises KeyboardInterrupt."""
    if not wanted or threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if callable(wanted) and not wanted():
            raise KeyboardInterrupt
        interruption.set()
        log.info("Finishing the best model so far. Press Ctrl-C again to stop at once")

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before or signal.default_int_handler)
