"""NNCF's post-training quantization, with the preset that it recommends for ReLU networks."""

import importlib
import sys
from typing import Any

from benchmarks.peers.work import Work
from edgeleaf_runtime.engines import import_openvino
from edgeleaf_runtime.manifest import OPENVINO_XML


def make(work: Work) -> None:
    openvino = import_openvino()
    modules: dict[str, Any] = sys.modules
    modules["openvino_telemetry"] = None  # NNCF then takes its own silent stub
    nncf = importlib.import_module("nncf")
    photos = list(work.calibration())
    model = openvino.Core().read_model(work.source.out / OPENVINO_XML)
    quantized = nncf.quantize(model, nncf.Dataset(photos), subset_size=len(photos))
    openvino.save_model(quantized, work.out / OPENVINO_XML, compress_to_fp16=False)
