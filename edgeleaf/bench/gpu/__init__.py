"""This machine's GPU, through whichever engines can reach it."""

from dataclasses import dataclass

from edgeleaf_runtime.engines import Run


@dataclass(frozen=True)
class Opened:
    run: Run  # returns once the answer is back in the host's memory
    placement: str
    on_gpu: bool  # as the engine reports it afterwards, since all of them fall back to the CPU silently
