"""`--device rpi` through a real ssh and sshd, into emulated Arm Python."""

import fcntl
import functools
import http.server
import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pi_rig
import pytest

import edgeleaf
import tiny
from edgeleaf.bench import devices
from edgeleaf.bench.pi import ssh
from edgeleaf.photos import open_photos, stream
from edgeleaf_export.execution.runners import pooled
from edgeleaf_export.pruning.truncation import fit_classifier
from edgeleaf_runtime import EdgeleafError, InputError
from edgeleaf_runtime.manifest import Resize
from prerequisites import need

pytestmark = pytest.mark.slow

STUCK = "exec sleep 600"  # as vcgencmd, this holds the worker in mid-run, with a child of its own


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    need(pi_rig.installed(), "run .ci/setup-devices for the emulated Raspberry Pi")
    with pi_rig.Pi(tmp_path_factory.mktemp("pi")).serving() as served:
        yield served


@pytest.fixture
def pi(rig, monkeypatch, caplog):
    """A 64-bit board, which must have no process left when the test ends."""
    monkeypatch.setenv("PATH", rig.path)
    monkeypatch.setattr(logging.getLogger("edgeleaf"), "propagate", True)
    caplog.set_level(logging.INFO, "edgeleaf")
    rig.boot("arm64")
    yield rig
    pi_rig.wait_until(lambda: not rig.processes(), 20)


@pytest.fixture
def debian(pi, tmp_path):
    """The real apt, with the lists of a board whose mirror is on loopback."""
    root = pi_rig.BOARDS / "armhf"
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=root / "debs")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        for folder in ("etc/apt/apt.conf.d", "var/lib/apt/lists/partial", "var/cache/apt/archives/partial"):
            (tmp_path / folder).mkdir(parents=True)
        (tmp_path / "etc/apt/sources.list").write_text(
            f"deb [trusted=yes] http://127.0.0.1:{mirror.server_port} ./\n"
        )
        (tmp_path / "apt.conf").write_text(
            f'Dir "{tmp_path}"; Dir::State::status "{root}/status"; Acquire::http::Proxy "DIRECT";\n'
            'APT::Architecture "armhf"; APT::Architectures { "armhf"; };\n'
        )
        pi.boot("armhf", f"export APT_CONFIG={tmp_path}/apt.conf")
        environment = {**os.environ, "APT_CONFIG": str(tmp_path / "apt.conf")}
        subprocess.run(["apt-get", "-qq", "update"], env=environment, check=True)
        yield
        mirror.shutdown()


@pytest.fixture(scope="module")
def leaf_package(real_photos, tmp_path_factory):
    """The tiny network with a head fitted to mango: quick to emulate, and unsure enough to show rounding."""
    photos = open_photos(real_photos / "mango")
    train = photos.train[::3]
    pixels = np.concatenate(list(stream(train, Resize(tiny.SIDE, tiny.SIDE))))
    wanted = 8 * np.eye(len(photos.classes))[[photos.classes.index(each.label) for each in train]]

    def taught(graph):
        last = graph[graph.output.inputs[0]].inputs[0]
        return fit_classifier(graph, last, pooled(graph, [last])(pixels), wanted).graph

    with mock.patch.multiple(tiny, LABELS=photos.classes, taught=taught, pixels=lambda _: pixels[::8]):
        return tiny.write_package(tmp_path_factory.mktemp("leaf"))


def on_pi(package, host="pi", **options):
    return edgeleaf.bench(package, device="rpi", host=host, **options).devices[0]


def worker_runs(pi):
    return any("sleep" in command for command in pi.processes().values())


@pytest.mark.parametrize("bits", [64, 32])
def test_from_nothing_to_the_desktops_accuracy(pi, leaf_package, real_photos, bits, request, caplog):
    if bits == 32:
        request.getfixturevalue("debian")
    shutil.rmtree(pi.cache, ignore_errors=True)
    options = {"data": real_photos / "mango", "engine": "litert", "runs": 1, "seconds": 0}
    desktop, board = edgeleaf.bench(leaf_package, device=["cpu", "rpi"], host="pi", **options).devices
    assert board.error is None
    assert f"{bits}-bit" in board.raw.system["architecture"]
    assert board.raw.hardware == "Raspberry Pi 4 Model B Rev 1.4"
    for here, there in zip(desktop.rows, board.rows, strict=True):
        assert here.accuracy > 60 and abs(here.accuracy - there.accuracy) <= 1
        assert there.p50_ms is there.speed_up is there.photo_ms is there.load_ms is None
    assert board.raw.emulated and not board.probe_times and not board.raw.runs[0].decode_ms

    assert " 0 wheels" not in caplog.text
    caplog.clear()
    assert on_pi(leaf_package).rows[1].sample_difference < 0.1
    assert "sending 0 files (0.0 MB), 0 wheels" in caplog.text


def test_the_timing_code_runs_on_arm(pi, debian, tiny_package, tmp_path, monkeypatch):
    pi.pass_for_real("armhf", tmp_path / "root")
    monkeypatch.setattr(
        devices, "probe_models", lambda: {"tiny": (tiny_package / "model.tflite").read_bytes()}
    )
    result = on_pi(tiny_package, runs=1, seconds=0, sustained=0.001)
    assert list(result.probe_times) == ["tiny"] and result.raw.runs[1].sustained
    assert all(row.runs == 10 and row.load_ms and row.peak_memory_mb for row in result.rows)


def test_throttling_and_awkward_names(pi, tiny_package, tmp_path, monkeypatch):
    pi.program(
        "vcgencmd",
        'if [ "$1" = measure_clock ]; then echo "frequency(48)=600000000"; '
        f"elif [ -e {tmp_path}/hot ]; then echo throttled=0x50005; "
        f"else touch {tmp_path}/hot; echo throttled=0x0; fi",
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EDGELEAF_RPI", "pi")
    package = shutil.copytree(tiny_package, '-it\'s a "$(touch ran)"')
    photos = tiny.write_photos(tmp_path / "-my photos")
    (photos / "test/rust/0.png").rename(photos / f"test/rust/{package}.png")
    result = on_pi(package, host=None, data=photos)
    assert result.rows[1].accuracy == 100 and result.package == package
    assert result.throttled and any("under-voltage, throttling" in note for note in result.notes)
    before = result.raw.before
    assert (before.temperature_c, before.clock_mhz, before.throttled) == (48.2, 600, False)
    assert not [*tmp_path.rglob("ran"), *pi.cache.rglob("ran")]


@pytest.mark.parametrize(
    ("host", "message"),
    [
        ("pi-off", "Cannot reach pi-off: .*refused"),
        ("pi-wrong-key", "refused the login.*ssh-copy-id"),
        ("pi-unknown", "host key of pi-unknown is unknown"),
        ("-oProxyCommand=true", "not a host name"),
        ("me@-pi", "not a host name"),
        ("my pi", "not a host name"),
        ("pi';true'", "not a host name"),
    ],
)
def test_a_host_that_cannot_be_used(pi, tiny_package, host, message):
    known = (pi.folder / "known_hosts").read_text()
    with pytest.raises(EdgeleafError, match=message):
        on_pi(tiny_package, host)
    assert (pi.folder / "known_hosts").read_text() == known


def test_a_host_that_never_answers(pi, tiny_package, monkeypatch):
    monkeypatch.setattr(ssh, "CONNECT_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(EdgeleafError, match="Cannot reach"):
        on_pi(tiny_package, f"ssh://pi:{mute.getsockname()[1]}")


def test_an_unsupported_python(pi, tiny_package):
    pi.program(
        "python3",
        f"exec {sys.executable} -c 'import sys; sys.version_info = (3, 7); exec(sys.argv[3])' \"$@\"",
    )
    with pytest.raises(InputError, match=r"has Python 3\.7.*Bookworm"):
        on_pi(tiny_package)
    pi.boot("arm64", 'PATH=/nowhere; sh() { /bin/sh "$@"; exit; }; sh -c "$SSH_ORIGINAL_COMMAND"')
    with pytest.raises(EdgeleafError, match="has no python3"):
        on_pi(tiny_package)


def test_a_full_disk(pi, tiny_package):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        login, message = (
            f"export XDG_CACHE_HOME={pi.folder}/small; ulimit -f 64",
            "Cannot write to .* on the Pi",
        )
    else:  # a real one, where the system lets a user mount
        mount = 'mount -t tmpfs -o size=4m none "$XDG_CACHE_HOME" && exec sh -c "$SSH_ORIGINAL_COMMAND"'
        login, message = f"exec unshare -rm sh -c '{mount}'", "disk is full"
    pi.cache.mkdir(exist_ok=True)
    pi.boot("arm64", login)
    with pytest.raises(EdgeleafError, match=message):
        on_pi(tiny_package)


def test_a_busy_pi_is_not_disturbed(pi, tiny_package):
    (pi.cache / "edgeleaf-bench").mkdir(parents=True, exist_ok=True)
    held = os.open(pi.cache / "edgeleaf-bench", os.O_RDONLY)
    fcntl.flock(held, fcntl.LOCK_EX)
    with pytest.raises(EdgeleafError, match="Another bench is running"):
        on_pi(tiny_package)
    os.close(held)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGSTOP], ids=["closed", "silent"])
def test_a_link_dropped_mid_run(pi, tiny_package, monkeypatch, stop):
    monkeypatch.setattr(ssh, "BEAT_SECONDS", 1)
    monkeypatch.setattr(ssh, "MISSED_BEATS", 4)
    pi.boot("arm64", f"echo $PPID > {pi.folder}/session")
    pi.program("vcgencmd", STUCK)
    with ThreadPoolExecutor() as pool:
        run = pool.submit(on_pi, tiny_package)
        pi_rig.wait_until(lambda: run.done() or worker_runs(pi), 120)
        session = int((pi.folder / "session").read_text())  # the sshd process that carries this link
        os.kill(session, stop)
        try:
            with pytest.raises(EdgeleafError, match="link to pi was lost"):
                run.result(30)
            pi_rig.wait_until(lambda: not pi.processes(), 20)
        finally:
            if stop == signal.SIGSTOP:
                os.kill(session, signal.SIGKILL)


def test_ctrl_c(pi, tiny_package):
    pi.program("vcgencmd", STUCK)
    command = [sys.executable, "-m", "edgeleaf", "bench", tiny_package, "--device", "rpi", "--host", "pi"]
    marked = {**os.environ, "EDGELEAF_RIG": str(pi.port)}
    with subprocess.Popen(command, env=marked, stderr=subprocess.PIPE, text=True, process_group=0) as desktop:
        pi_rig.wait_until(lambda: desktop.poll() is not None or worker_runs(pi), 120)
        os.killpg(desktop.pid, signal.SIGINT)
        complaint = desktop.communicate(timeout=30)[1]
    assert desktop.returncode == 130
    assert "Interrupted" in complaint and "Traceback" not in complaint


def test_a_reference_that_is_only_onnx(pi, onnx_reference):
    result = on_pi(onnx_reference)
    assert [(row.role, row.error) for row in result.rows] == [("package", None)]
    assert any("use --engine onnxruntime" in note for note in result.notes)
