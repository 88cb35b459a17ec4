"""One way from an engine to a GPU."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from edgeleaf_runtime.engines import Run


@dataclass(frozen=True)
class Opened:
    run: Run  # returns once the answer is back in the host's memory
    placement: str
    on_gpu: bool  # as the engine reports it afterwards, since all of them fall back to the CPU silently


@dataclass(frozen=True)
class Route:
    engine: str  # the runtime's engine, whose files it reads
    # The files' contents, the precision to compute in, and a batch size.
    open: Callable[[Sequence[bytes], str, int], Opened]
    batches: tuple[int, ...] = (1, 8, 32)
    converts_to_float16: bool = True  # otherwise it needs a float16 file
