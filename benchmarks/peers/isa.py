"""Run an engine's work with the instructions that its name asks for."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor


def held_to_avx2[Result](job: Callable[[], Result]) -> Result:
    """In a new process, because OpenVINO reads the limit once."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=_limit) as pool:
        return pool.submit(job).result()


def _limit() -> None:
    os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"
