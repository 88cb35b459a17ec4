"""Temperature, clock and throttling: from a Pi's firmware, or else from Linux."""

from __future__ import annotations

from edgeleaf_runtime.measuring.machine import ask, find, read
from edgeleaf_runtime.measuring.measurements import Reading

# Bits 0 to 3 of get_throttled hold now; the same four from bit 16 have held since boot.
CAUSES = ("under-voltage", "frequency cap", "throttling", "soft temperature limit")
SINCE_BOOT = 16


def reading() -> Reading:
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
