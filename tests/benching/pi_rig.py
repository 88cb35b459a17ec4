"""A stand-in Raspberry Pi: a real sshd on loopback, whose python3 is Debian's Arm build under QEMU."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

BOARDS = Path("/opt/edgeleaf-boards")  # made by .ci/setup-devices
SSHD = "/usr/sbin/sshd"
EMULATORS = {"arm64": "qemu-aarch64 -cpu cortex-a72", "armhf": "qemu-arm -cpu cortex-a15"}


def installed():
    return Path(SSHD).exists() and all((BOARDS / board / "ready").exists() for board in EMULATORS)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def write_program(path, script):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


class Pi:
    """Its ssh configuration sends every host name to loopback."""

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.cache = folder / "it's a -cache"
        for key in ("host", "user", "stranger"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        (folder / "known_hosts").write_text(f"pi {(folder / 'host.pub').read_text()}")
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {folder}/host\n"
            f"AuthorizedKeysFile {folder}/user.pub\n"
            "UsePAM no\nStrictModes no\nPasswordAuthentication no\nPidFile none\n"
            f"ForceCommand {folder}/login\n"
        )
        (folder / "ssh_config").write_text(
            f"Host pi-off\n Port {free_port()}\nHost pi-unknown\n HostKeyAlias other\n"
            f"Host pi-wrong-key\n IdentityFile {folder}/stranger\n"
            f"Host * !pi-wrong-key\n IdentityFile {folder}/user\n"
            f"Host *\n HostName 127.0.0.1\n Port {self.port}\n User {getpass.getuser()}\n HostKeyAlias pi\n"
            f" IdentitiesOnly yes\n UserKnownHostsFile {folder}/known_hosts\n"
        )
        write_program(folder / "desktop/ssh", f'exec {shutil.which("ssh")} -F {folder}/ssh_config "$@"')

    def boot(self, board, login=""):
        """Start again as a stock board. `login` is shell that runs before each command."""
        shutil.rmtree(self.folder / "bin", ignore_errors=True)
        root = BOARDS / board
        self.program("python3", f'exec {EMULATORS[board]} -L {root} {root}/usr/bin/python3.11 "$@"')
        write_program(
            self.folder / "login",
            f"export PATH={self.folder}/bin:/usr/bin:/bin XDG_CACHE_HOME={shlex.quote(str(self.cache))}\n"
            f"export EDGELEAF_RIG={self.port}\nprintf 'a login script that talks'\n{login}\n"
            'exec sh -c "$SSH_ORIGINAL_COMMAND"',
        )

    def pass_for_real(self, board, root):
        """Hide the emulator, so that the timing code runs on Arm too. Its times mean nothing."""
        real = BOARDS / board
        shutil.copytree(real / "proc", root / "proc")
        (root / "proc/sys/kernel").mkdir(parents=True)
        (root / "proc/sys/kernel/arch").write_text("aarch64")
        (root / "usr").mkdir()
        for name in ("lib", "usr/lib"):
            (root / name).symlink_to(real / name)
        # Python takes this script for itself, so its children are emulated too.
        write_program(
            root / "usr/bin/python3",
            f'exec {EMULATORS[board]} -L {root} -0 "$0" {real}/usr/bin/python3.11 "$@"',
        )
        self.program("python3", f'exec {root}/usr/bin/python3 "$@"')

    def program(self, name, script):
        write_program(self.folder / "bin" / name, script)

    def processes(self):
        """Those of this board, or of a desktop command that was given its mark: id -> command line."""
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"EDGELEAF_RIG={self.port}".encode() in (process / "environ").read_bytes().split(b"\0"):
                    found[int(process.name)] = (process / "cmdline").read_bytes().decode().split("\0")
        return found

    @property
    def path(self):
        return f"{self.folder}/desktop{os.pathsep}{os.environ['PATH']}"

    @contextmanager
    def serving(self):
        log = self.folder / "sshd.log"
        log.touch()
        with subprocess.Popen([SSHD, "-D", "-E", log, "-f", self.folder / "sshd_config"]) as server:
            try:
                wait_until(lambda: "Server listening" in log.read_text(), 20)
                yield self
            finally:
                server.terminate()
