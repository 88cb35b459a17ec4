"""Which packages the Android library can run."""

from edgeleaf_runtime.errors import InputError
from edgeleaf_runtime.manifest import Manifest


def check_runs_on_android(manifest: Manifest) -> None:
    if manifest.input.threshold is not None:
        raise InputError(
            f"{manifest.name} cannot run on Android: it takes hand-made features that only the Python "
            "runtime computes. Run it on a computer or a Raspberry Pi, or export another model."
        )
