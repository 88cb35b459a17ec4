"""OpenVINO on an Intel GPU."""

from collections.abc import Sequence

from edgeleaf.bench.gpu import Opened
from edgeleaf_runtime.engines import import_openvino, openvino_model, probabilities_of
from edgeleaf_runtime.errors import EdgeleafError


def open_model(files: Sequence[bytes], precision: str, batch: int, device: str = "GPU") -> Opened:
    core = import_openvino().Core()
    if not any(name.startswith(device) for name in core.available_devices):
        raise EdgeleafError("OpenVINO finds no Intel GPU. It needs Intel's OpenCL driver.")
    model = core.read_model(*files)
    if batch > 1:
        model.reshape({each: [batch, *list(each.shape)[1:]] for each in model.inputs})
    hint = "f16" if precision == "float16" else "f32"
    compiled = core.compile_model(model, device, {"INFERENCE_PRECISION_HINT": hint})
    used = compiled.get_property("EXECUTION_DEVICES")
    text = ", ".join(f"{name} ({core.get_property(name, 'FULL_DEVICE_NAME').strip()})" for name in used)
    run = probabilities_of(openvino_model(compiled))
    return Opened(run, text, all(name.startswith("GPU") for name in used))
