"""LiteRT's GPU accelerator: WebGPU on Vulkan or Direct3D, or Metal."""

import importlib
import math
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from edgeleaf.bench.gpu import Opened
from edgeleaf_runtime.engines import Run, handcrafted_input
from edgeleaf_runtime.errors import EdgeleafError
from edgeleaf_runtime.measuring.machine import find
from edgeleaf_runtime.photo import Pixels
from edgeleaf_runtime.quiet import quiet


def open_model(files: Sequence[bytes], precision: str, _batch: int, accelerator: str = "GPU") -> Opened:
    litert = importlib.import_module("ai_edge_litert.compiled_model")
    wanted = litert.HardwareAccelerator[accelerator]
    # Given the GPU alone, it refuses a graph with any op that the GPU lacks, such as the input's conversion.
    for allowed in (wanted, wanted | litert.HardwareAccelerator.CPU):
        options = litert.Options(allowed, gpu_options=litert.GpuOptions(enforce_f32=precision == "float32"))
        model, log = _compile(litert, files[0], options)
        if model:
            whole = allowed == litert.HardwareAccelerator.GPU and model.is_fully_accelerated()
            return Opened(_runner(model), *placement(log, whole))
    if "No adapters found" in log:
        raise EdgeleafError("LiteRT finds no GPU adapter. On Linux it needs the GPU's Vulkan driver.")
    raise EdgeleafError(
        f"LiteRT cannot compile it for the GPU: {find(r'^ERROR: (.+)', log) or 'no reason given'}."
    )


def placement(log: str, whole: bool) -> tuple[str, bool]:
    """Only the log tells a graph shared with the CPU from one left to it: XNNPACK counts as accelerated."""
    adapter = find(r"Selected adapter: (.+)", log)
    if re.search(r"llvmpipe|swiftshader|basic render|adapterType=CPU", adapter, re.IGNORECASE):
        return f"CPU: the software adapter {adapter}", False
    gpu = f"GPU ({adapter})" if adapter else "GPU"
    if whole:
        return f"{gpu}: every op", True
    if shared := re.search(r"(\d+) operations will run on the GPU, and the remaining (\d+)", log):
        return f"{gpu}: {shared[1]} ops, and {shared[2]} on the CPU", int(shared[1]) > int(shared[2])
    return "CPU, as far as LiteRT tells", False


def _compile(litert: Any, model: bytes, options: Any) -> tuple[Any, str]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        try:
            with quiet(str(log)):
                compiled = litert.CompiledModel.from_buffer(model, options=options)
        except RuntimeError:
            compiled = None
        return compiled, log.read_text(errors="replace")


def _runner(model: Any) -> Run:
    inputs, outputs = model.create_input_buffers(0), model.create_output_buffers(0)
    signature = model.get_signature_by_index(0)
    classes = math.prod(model.get_output_tensor_details(signature["key"])[signature["outputs"][0]]["shape"])

    def run(batch: Pixels) -> Any:
        inputs[0].write(batch)
        if inputs[1:]:
            inputs[1].write(handcrafted_input(batch))
        model.run_by_index(0, inputs, outputs)
        return outputs[0].read(classes, np.float32)  # reading waits for the GPU

    return run
