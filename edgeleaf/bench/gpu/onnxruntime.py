"""ONNX Runtime's CUDA and TensorRT providers."""

from collections import Counter
from collections.abc import Sequence

from edgeleaf.bench.gpu import Opened
from edgeleaf_runtime.engines import import_onnxruntime, onnxruntime_model, probabilities_of
from edgeleaf_runtime.errors import EdgeleafError
from edgeleaf_runtime.measuring.machine import ask

CPU, CUDA, TENSORRT = (f"{name}ExecutionProvider" for name in ("CPU", "CUDA", "Tensorrt"))
_HEAVY = ("Conv", "Gemm", "MatMul")  # within names such as QLinearConv and FusedMatMul


def open_model(provider: str, files: Sequence[bytes], precision: str, batch: int) -> Opened:
    ort = import_onnxruntime()
    if provider not in ort.get_available_providers():
        raise EdgeleafError(
            "This ONNX Runtime is the CPU build. For an NVIDIA GPU: "
            "pip uninstall onnxruntime && pip install 'onnxruntime-gpu[cuda,cudnn]'"
        )
    if provider != CPU:
        ort.preload_dlls()  # finds CUDA and cuDNN where pip put them
    cuda = (CUDA, {"use_tf32": "0"})  # or float32 would mean a 10-bit mantissa
    tensorrt = (TENSORRT, {"trt_int8_enable": precision == "int8", "trt_fp16_enable": precision == "float16"})
    options = ort.SessionOptions()
    options.log_severity_level = 4
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    session = ort.InferenceSession(
        files[0] if batch == 1 else with_batch(files[0], batch),
        options,
        providers={CPU: [CPU], CUDA: [cuda, CPU], TENSORRT: [tensorrt, cuda, CPU]}[provider],
        enable_fallback=False,
    )
    parts = session.get_provider_graph_assignment_info()
    text, on_gpu = placement(
        [(part.ep_name, node.op_type) for part in parts for node in part.get_nodes()], provider
    )
    if on_gpu:
        name = ask("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader")
        text = f"GPU ({name.replace(chr(10), '; ') or 'NVIDIA'}): {text}"
        if provider == CUDA and precision == "int8":
            text += "; CUDA computes int8 graphs in float"
    return Opened(probabilities_of(onnxruntime_model(session)), text, on_gpu)


def placement(nodes: Sequence[tuple[str, str]], provider: str) -> tuple[str, bool]:
    """From each node's provider and op. Shape arithmetic may stay on the CPU; a convolution may not."""
    counts = Counter(name for name, _ in nodes)
    strays = any(name != provider and heavy in op for name, op in nodes for heavy in _HEAVY)
    text = ", ".join(f"{n} nodes on {name.removesuffix('ExecutionProvider')}" for name, n in counts.items())
    return text, provider != CPU and provider in counts and not strays


def with_batch(model: bytes, batch: int) -> bytes:
    import onnx  # only here, to stay out of the load time and the peak memory at batch 1

    proto = onnx.load_from_string(model)
    del proto.graph.value_info[:]
    for value in (*proto.graph.input, *proto.graph.output):
        value.type.tensor_type.shape.dim[0].dim_value = batch
    return bytes(proto.SerializeToString())
