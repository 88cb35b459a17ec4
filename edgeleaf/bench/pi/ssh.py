"""One connection through the system's ssh, so that the user's own configuration and host keys apply."""

import re
import shlex
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from edgeleaf.bench.channel import Channel, open_channel
from edgeleaf_runtime.errors import InputError, last_line
from edgeleaf_runtime.measuring.worker import MARK

CONNECT_SECONDS = 10
BEAT_SECONDS = 5
MISSED_BEATS = 4  # then ssh gives up on the Pi; the Pi waits twice as long for the desktop

# Valid in any Python 3, so that one too old for the agent can still say what it is.
_BOOTSTRAP = (
    "import json, sys; "
    f'print("{MARK}" + json.dumps(dict(python=list(sys.version_info[:2]))), flush=True); '
    "exec(json.loads(next(line for line in sys.stdin if line.strip())))"
)


@contextmanager
def connect(host: str) -> Iterator[Channel]:
    # ssh can paste a name into a ProxyCommand, which a shell then reads.
    if not re.fullmatch(r"[\w\[][\w.@:%/\[\]+-]*", host) or "@-" in host:
        raise InputError(f"{host!r} is not a host name. Give --host USER@HOST, or a name from ~/.ssh/config.")
    if not shutil.which("ssh"):
        raise InputError("There is no ssh program on the PATH. Install the OpenSSH client.")
    options = [
        f"ConnectTimeout={CONNECT_SECONDS}",
        f"ServerAliveInterval={BEAT_SECONDS}",
        f"ServerAliveCountMax={MISSED_BEATS}",
        "RemoteCommand=none",
    ]
    if not (sys.stdin and sys.stdin.isatty()):
        options.append("BatchMode=yes")  # nobody is there to answer a prompt
    remote = shlex.join(["python3", "-I", "-c", _BOOTSTRAP])
    command = ["ssh", "-T", *(f"-o{each}" for each in options), "--", host, remote]
    with open_channel(command, partial(_explain, host)) as channel:
        threading.Thread(target=_beat, args=[channel], daemon=True).start()
        yield channel


def _beat(channel: Channel) -> None:
    """Tell the Pi that the link is alive, until the channel closes."""
    while channel.write(b"\n"):
        time.sleep(BEAT_SECONDS)


def _explain(host: str, status: int, complaint: str) -> str:
    said = last_line(complaint)
    if status == 127:
        return f"{host} has no python3. Install it there with: sudo apt install python3"
    if "Host key verification failed" in complaint:
        return f"The host key of {host} is unknown or has changed. Run `ssh {host}` once, and check the key."
    if re.search("Permission denied|Too many authentication failures", said):
        return f"{host} refused the login. Check the user name, and install your key with: ssh-copy-id {host}"
    if re.search("connect to host|resolve hostname|banner exchange|kex_exchange", complaint):
        return f"Cannot reach {host}: {said}. Check its name, and that it is on with ssh enabled."
    return f"The link to {host} was lost: {said}. Check its power and network, and run again."
