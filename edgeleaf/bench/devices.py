"""The devices that `--device` can name."""

from edgeleaf.bench import cpu
from edgeleaf.bench.android import device as android
from edgeleaf.bench.gpu import device as gpu
from edgeleaf.bench.pi import device as rpi
from edgeleaf.bench.request import Device

DEVICES: dict[str, Device] = {
    "cpu": cpu.measure,
    "gpu": gpu.measure,
    "rpi": rpi.measure,
    "android": android.measure,
}
