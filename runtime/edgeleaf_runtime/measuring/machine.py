"""What this machine is, and the state that it is in."""

from __future__ import annotations

import platform
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import PIL

from edgeleaf_runtime.measuring.measurements import Reading
from edgeleaf_runtime.parallel import usable_cores

ENGINE_WHEELS = ("ai-edge-litert", "tflite-runtime", "openvino", "onnxruntime", "onnxruntime-gpu")
# Bits 0 to 3 of get_throttled hold now; the same four from bit 16 have held since boot.
CAUSES = ("under-voltage", "frequency cap", "throttling", "soft temperature limit")
SINCE_BOOT = 16


def read(path: str) -> str:
    """A kernel file's text, or nothing on a system without it."""
    try:
        return Path(path).read_text(errors="replace").strip("\0\n ")
    except OSError:
        return ""


def ask(*command: str) -> str:
    """A program's output, or nothing on a system without it."""
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=10, check=True).stdout.strip()
    except (OSError, subprocess.SubprocessError):
        return ""


def find(pattern: str, text: str) -> str:
    found = re.search(pattern, text, re.MULTILINE)
    return found[1] if found else ""


def hardware() -> str:
    return (
        read("/proc/device-tree/model")
        or find(r"^model name\s*: (.+)", read("/proc/cpuinfo"))
        or ask("sysctl", "-n", "machdep.cpu.brand_string")
        or platform.processor()
        or platform.machine()
    )


def system() -> dict[str, str]:
    found = {
        "os": find(r'^PRETTY_NAME="(.+)"', read("/etc/os-release")) or platform.platform(),
        "kernel": platform.release(),
        "architecture": f"{platform.machine()}, {64 if sys.maxsize > 2**32 else 32}-bit Python",
        "cores": str(usable_cores()),
        "memory": find(r"^MemTotal:\s*(.+)", read("/proc/meminfo")),
        "governor": read("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"),
        "load average": read("/proc/loadavg").partition(" ")[0],
        "int8 instructions": " ".join(
            sorted(set(re.findall(r"\b(?:avx2|avx\w*_vnni|amx_int8|asimddp|i8mm)\b", read("/proc/cpuinfo"))))
        ),
    }
    return {name: value for name, value in found.items() if value}


def versions() -> dict[str, str]:
    found = {"python": platform.python_version(), "numpy": np.__version__, "pillow": PIL.__version__}
    for wheel in ENGINE_WHEELS:
        for installed in metadata.distributions(name=wheel):
            found.setdefault(wheel, installed.version)
    return found


def emulated() -> bool:
    """Whether this Python's instructions are translated, by QEMU or Rosetta, instead of run."""
    if sys.platform == "darwin":
        return ask("sysctl", "-n", "sysctl.proc_translated") == "1"
    # An emulator answers uname() for this process, but not for the kernel's own file or for a native child.
    kernel = read("/proc/sys/kernel/arch") or ask("uname", "-m") or platform.machine()
    arm = [name.lower().startswith(("arm", "aarch")) for name in (kernel, platform.machine())]
    whole_board = "dummy-virt" in hardware()  # QEMU's generic Arm machine
    return arm[0] != arm[1] or whole_board


def peak_memory_mb() -> float | None:
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    # On Linux getrusage would count the parent's peak too.
    peak = find(r"^VmHWM:\s*(\d+)", read("/proc/self/status"))
    return int(peak) * 1024 / 1e6 if peak else None


def reading() -> Reading:
    """Temperature, clock and throttling: from a Pi's firmware, or else from Linux."""
    millidegrees = find(r"^(-?\d+)$", read("/sys/class/thermal/thermal_zone0/temp"))
    # Linux shows the clock that it asked for; only the firmware knows the one that a throttled Pi got.
    hertz = find(r"=(\d+)", ask("vcgencmd", "measure_clock", "arm"))
    kilohertz = find(r"^(\d+)$", read("/sys/devices/system/cpu/cpu0/cpufreq/scaling_cur_freq"))
    flags = find(r"=(0x[0-9a-fA-F]+)", ask("vcgencmd", "get_throttled"))
    bits = int(flags or "0", 16)
    return Reading(
        temperature_c=int(millidegrees) / 1e3 if millidegrees else None,
        clock_mhz=int(hertz) / 1e6 if hertz else int(kilohertz) / 1e3 if kilohertz else None,
        throttled=bool(_causes(bits)) if flags else None,
        throttled_since_boot=_causes(bits >> SINCE_BOOT),
        detail=", ".join(_causes(bits)),
    )


def _causes(bits: int) -> list[str]:
    return [cause for bit, cause in enumerate(CAUSES) if bits >> bit & 1]
