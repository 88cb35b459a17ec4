"""ONNX Runtime's static quantizer: its pre-processing, then QDQ with per-channel weights."""

import importlib
from types import SimpleNamespace

from benchmarks.peers.work import Work
from edgeleaf_runtime.engines import import_onnxruntime
from edgeleaf_runtime.manifest import ONNX


def make(work: Work) -> None:
    import_onnxruntime()  # turns its telemetry off
    tools = importlib.import_module("onnxruntime.quantization")
    prepared = work.out / "prepared.onnx"
    tools.quant_pre_process(work.source.out / ONNX, prepared)
    feeds = ({"photo": photo} for photo in work.calibration())
    reader = SimpleNamespace(get_next=lambda: next(feeds, None))
    tools.quantize_static(prepared, work.out / ONNX, reader, tools.QuantFormat.QDQ, per_channel=True)
    prepared.unlink()
