"""The devices that `--device` can name."""

from edgeleaf.benching import android, cpu
from edgeleaf.benching.gpu import device as gpu
from edgeleaf.benching.pi import device as rpi
from edgeleaf.benching.request import Device

DEVICES: dict[str, Device] = {
    "cpu": cpu.measure,
    "gpu": gpu.measure,
    "rpi": rpi.measure,
    "android": android.measure,
}
