"""The devices that `--device` can name."""

from edgeleaf.benching import cpu
from edgeleaf.benching.request import Device

DEVICES: dict[str, Device] = {
    "cpu": cpu.measure,
}
