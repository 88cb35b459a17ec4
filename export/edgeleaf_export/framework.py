"""Start Keras without its backend's log noise."""

import os
import platform

from edgeleaf_runtime.quiet import quiet


def start_keras() -> None:
    """Call before importing a module that uses Keras. It takes seconds, so check the user's input first."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    if platform.machine() in ("x86_64", "AMD64"):  # TensorFlow leaves it off without AVX-512, at a loss
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    with quiet():
        import keras

        keras.ops.zeros(1)  # the search for GPUs logs too
