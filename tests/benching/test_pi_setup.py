"""Choosing and fetching what a Pi needs, with no board."""

import io
import zipfile
from dataclasses import replace

import pytest

import edgeleaf
from edgeleaf.bench.pi import libraries
from edgeleaf_runtime import EdgeleafError, InputError
from edgeleaf_runtime.manifest import sha256
from edgeleaf_runtime.measuring import machine

BOOKWORM = libraries.Board((3, 11), "aarch64-linux-gnu", "aarch64", "glibc 2.36", [], "")
ARMHF = replace(BOOKWORM, multiarch="arm-linux-gnueabihf")
DAMAGE = {
    "flipped": lambda data: data[:60] + bytes([data[60] ^ 1]) + data[61:],
    "cut": lambda data: data[:-9],
    "empty": lambda data: b"",
}


def on_pi(package, **options):
    return edgeleaf.bench(package, device="rpi", **options).devices[0]


def test_it_never_guesses_a_host_but_runs_directly_on_a_pi(tiny_package, monkeypatch):
    monkeypatch.delenv("EDGELEAF_RPI", raising=False)
    monkeypatch.setattr(machine, "hardware", lambda: "A desktop")
    with pytest.raises(InputError, match="--host USER@HOST"):
        on_pi(tiny_package, host=None)
    monkeypatch.setattr(machine, "hardware", lambda: "Raspberry Pi 5 Model B")
    assert on_pi(tiny_package, host=None, engine="litert", runs=1, seconds=0).rows[1].p50_ms > 0


@pytest.mark.parametrize(
    ("changes", "engine", "message"),
    [
        ({"multiarch": "arm-linux-gnueabihf", "python": (3, 13)}, "litert", "32-bit Python 3.13"),
        ({"multiarch": "arm-linux-gnueabihf", "machine": "armv6l"}, "litert", "Zero 2 or later"),
        ({"multiarch": "arm-linux-gnueabihf"}, "openvino", "Only LiteRT"),
        (
            {"multiarch": "arm-linux-gnueabihf", "absent": ["python3-pil"]},
            "litert",
            "apt install python3-pil",
        ),
        ({"multiarch": "x86_64-linux-gnu", "machine": "x86_64"}, "litert", "--device cpu"),
        ({"python": (3, 12)}, "litert", "Cannot fetch ai-edge-litert.*network"),
    ],
)
def test_a_board_that_cannot_be_set_up(changes, engine, message, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    with pytest.raises(EdgeleafError, match=message):
        libraries.fetch(replace(BOOKWORM, **changes), [engine])


def test_32_bit_python_on_a_64_bit_kernel_gets_32_bit_wheels():
    assert "opencv-python-headless" in libraries.requirements(BOOKWORM, ["litert"], handcrafted=True)
    assert libraries.requirements(replace(BOOKWORM, multiarch="arm-linux-gnueabihf"), ["litert"]) == [
        "tflite-runtime>=2.13"
    ]


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    """The only one that pip can find."""
    path = tmp_path / "wheels/tflite_runtime-2.14.0-py3-none-any.whl"
    path.parent.mkdir()
    with zipfile.ZipFile(path, "w") as archive:
        about = "tflite_runtime-2.14.0.dist-info"
        archive.writestr(
            f"{about}/METADATA", "Metadata-Version: 2.1\nName: tflite-runtime\nVersion: 2.14.0\n"
        )
        archive.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(path.parent))
    monkeypatch.setenv("EDGELEAF_CACHE", str(tmp_path / "cache"))
    return path


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_wheel_or_deb_is_fetched_again_and_a_whole_one_is_not(wheel, monkeypatch, damage):
    deb = bytes(range(256))
    offer = f"'http://127.0.0.1/pil.deb' pil.deb 256 SHA256:{sha256(deb)}"
    board = replace(ARMHF, absent=["python3-pil"], offers=offer)
    mirror = [io.BytesIO(deb), io.BytesIO(deb)]
    monkeypatch.setattr("urllib.request.urlopen", lambda *_, **__: mirror.pop())
    paths, originals = libraries.fetch(board, ["litert"]), [wheel.read_bytes(), deb]
    for path in paths:
        path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert [path.read_bytes() for path in libraries.fetch(board, ["litert"])] == originals
    wheel.unlink()
    assert not mirror and libraries.fetch(board, ["litert"]) == paths
