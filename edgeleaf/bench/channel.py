"""A child process that speaks the worker's lines of JSON: a local worker, or ssh to a remote one."""

import json
import logging
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from edgeleaf.bench.results import parse_measurements
from edgeleaf_runtime.errors import EdgeleafError, last_line
from edgeleaf_runtime.measuring.job import JOB
from edgeleaf_runtime.measuring.measurements import Measurements
from edgeleaf_runtime.measuring.worker import MARK

log = logging.getLogger(__name__)

Explain = Callable[[int, str], str]  # an exit status and standard error -> what to tell the user
STOP_SECONDS = 3
CPU_WORKER = "edgeleaf_runtime.measuring.cpu"


class Channel:
    def __init__(self, process: subprocess.Popen[bytes], stderr: IO[bytes], explain: Explain) -> None:
        assert process.stdin and process.stdout
        self._process, self._stderr, self._explain = process, stderr, explain
        self._input, self._output = process.stdin, process.stdout
        self._writing = threading.Lock()

    def write(self, data: bytes) -> bool:
        """False if the other end has gone; `receive` then says why."""
        try:
            with self._writing:
                self._input.write(data)
                self._input.flush()
        except OSError, ValueError:
            return False
        return True

    def send(self, message: object, attached: bytes = b"") -> bool:
        return self.write(json.dumps(message).encode() + b"\n" + attached)

    def receive(self, key: str) -> Any:
        """The next message of that kind."""
        for line in self._output:
            _, marked, text = line.partition(MARK.encode())
            if not (marked and line.endswith(b"}\n")):  # a login script's, or cut short by a dropped link
                continue
            message = json.loads(text)
            if "progress" in message:
                log.info("  %s", message["progress"])
            elif "error" in message:
                raise EdgeleafError(message["error"])
            elif "crashed" in message:
                raise EdgeleafError(crashed(message["crashed"], self._complaint()))
            elif key in message:
                return message[key]
        raise EdgeleafError(self._explain(self._process.wait(), self._complaint()))

    def result(self) -> Measurements:
        return parse_measurements(json.dumps(self.receive("result")))

    def _complaint(self) -> str:
        self._stderr.seek(0)
        return self._stderr.read().decode(errors="replace")


@contextmanager
def open_channel(command: Sequence[str], explain: Explain, folder: Path | None = None) -> Iterator[Channel]:
    """The process is gone when the block ends, however it ends."""
    with tempfile.TemporaryFile("a+b") as stderr:
        pipe = subprocess.PIPE
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=stderr, cwd=folder)
        try:
            yield Channel(process, stderr, explain)
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_SECONDS)
            process.kill()
            with suppress(OSError), process:  # closes the pipes, whose last bytes may have no reader
                pass
            process.wait()


def measure_here(module: str, folder: Path, job: str = JOB) -> Measurements:
    """A new process keeps this one's libraries out of the figures, and an engine's crash out of this one."""
    with open_channel([sys.executable, "-m", module, job], crashed, folder) as channel:
        return channel.result()


def crashed(status: int, complaint: str) -> str:
    if status == -9:
        return "The measuring process was killed, most likely for lack of memory. Free some, and run again."
    return (
        f"The measuring process stopped with status {status}: {last_line(complaint)}. "
        "Try one engine at a time with --engine."
    )
