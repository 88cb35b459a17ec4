"""The inference engines, each behind one call: a uint8 [1, H, W, 3] batch in, the outputs out."""

from __future__ import annotations

import importlib.util
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgeleaf_runtime.errors import EdgeleafError, InputError, last_line
from edgeleaf_runtime.handcrafted import handcrafted_features
from edgeleaf_runtime.manifest import ONNX, OPENVINO_BIN, OPENVINO_XML, REFERENCE, TFLITE
from edgeleaf_runtime.package import Package
from edgeleaf_runtime.photo import Pixels
from edgeleaf_runtime.quiet import quiet

# For this process only, and now: LiteRT on Windows and Keras each import OpenVINO, which reports its import.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]  # it then takes a silent stub
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

MAX_THREADS = 1024  # an engine crashes where the system refuses it a thread
# Both return new arrays, and serve one caller at a time.
Model = Callable[[Pixels], list[NDArray[np.float32]]]  # probabilities [1, classes], then any familiarity
Run = Callable[[Pixels], NDArray[np.float32]]  # only the probabilities, [classes]


def probabilities_of(model: Model) -> Run:
    return lambda batch: model(batch)[0][0]


def _installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def import_litert() -> Any:
    """The interpreter module, from tflite-runtime where that is the only wheel (32-bit Arm)."""
    package = "ai_edge_litert" if _installed("ai_edge_litert") else "tflite_runtime"
    return importlib.import_module(f"{package}.interpreter")


def import_openvino() -> Any:
    return importlib.import_module("openvino")


def import_onnxruntime() -> Any:
    with quiet():
        return importlib.import_module("onnxruntime")


def onnxruntime_session(model: bytes, threads: int) -> Any:
    ort = import_onnxruntime()
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # errors still arrive, as exceptions
    options.add_session_config_entry("session.force_spinning_stop", "1")  # leave idle cores to others
    return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def litert_interpreter(model: bytes, threads: int) -> Any:
    with quiet():
        interpreter = import_litert().Interpreter(model_content=model, num_threads=threads)
        interpreter.allocate_tensors()
    return interpreter


def handcrafted_input(batch: Pixels) -> Any:
    """The second input, of the few models that take handcrafted features beside the photo."""
    return np.stack([handcrafted_features(photo) for photo in batch])


def _litert(files: Sequence[bytes], threads: int) -> Model:
    interpreter = litert_interpreter(files[0], threads)
    photo, *others = (each["index"] for each in interpreter.get_input_details())
    outputs = [each["index"] for each in interpreter.get_output_details()]

    def run(batch: Pixels) -> Any:
        interpreter.set_tensor(photo, batch)
        if others:
            interpreter.set_tensor(others[0], handcrafted_input(batch))
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in outputs]

    return run


def open_openvino(files: Sequence[bytes], threads: int, **hints: str) -> Model:
    core = import_openvino().Core()
    if threads > 1:  # or its workers outlive the model, and crash a forked child at exit
        core.set_property({"FORCE_TBB_TERMINATE": True})
    # Pinned, every one-thread model would land on the same core.
    settings = {"INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False, **hints}
    return openvino_model(core.compile_model(core.read_model(*files), "CPU", settings))


def openvino_model(compiled: Any) -> Model:
    request = compiled.create_infer_request()
    photo, *others = (tensor.data for tensor in request.input_tensors)
    outputs = [tensor.data for tensor in request.output_tensors]

    def run(batch: Pixels) -> Any:
        photo[...] = batch
        if others:
            others[0][...] = handcrafted_input(batch)
        request.infer(share_outputs=True)
        return [output.copy() for output in outputs]

    return run


def onnxruntime_feed(session: Any) -> Callable[[Pixels], dict[str, Any]]:
    photo, *others = (each.name for each in session.get_inputs())
    return lambda batch: {photo: batch, others[0]: handcrafted_input(batch)} if others else {photo: batch}


def onnxruntime_model(session: Any) -> Model:
    feed, outputs = onnxruntime_feed(session), [each.name for each in session.get_outputs()]
    return lambda batch: session.run(outputs, feed(batch))


def _onnxruntime(files: Sequence[bytes], threads: int) -> Model:
    return onnxruntime_model(onnxruntime_session(files[0], threads))


@dataclass(frozen=True)
class Engine:
    modules: tuple[str, ...]  # any one of these provides it
    files: tuple[str, ...]
    reference_files: tuple[str, ...]
    open: Callable[[Sequence[bytes], int], Model]  # the files' contents, and a thread count

    def load(self, files: Sequence[bytes], threads: int) -> Run:
        return probabilities_of(self.open(files, threads))

    def needs(self, reference: bool) -> tuple[str, ...]:
        return self.reference_files if reference else self.files

    @property
    def installed(self) -> bool:
        return any(_installed(module) for module in self.modules)


# The reference, and model.xml from edgeleaf 0.1, do not ask for float32 themselves.
_openvino = partial(open_openvino, INFERENCE_PRECISION_HINT="f32")

# In order of preference.
ENGINES = {
    "litert": Engine(("ai_edge_litert", "tflite_runtime"), (TFLITE,), (REFERENCE + TFLITE,), _litert),
    "openvino": Engine(("openvino",), (OPENVINO_XML, OPENVINO_BIN), (REFERENCE + ONNX,), _openvino),
    "onnxruntime": Engine(("onnxruntime",), (ONNX,), (REFERENCE + ONNX,), _onnxruntime),
}


def _with_files(package: Package, reference: bool) -> list[str]:
    return [name for name, engine in ENGINES.items() if all(map(package.has, engine.needs(reference)))]


def usable_engines(package: Package, reference: bool = False) -> list[str]:
    """The installed engines whose files the package holds, best first."""
    return [name for name in _with_files(package, reference) if ENGINES[name].installed]


def best_engine(package: Package, reference: bool = False) -> str:
    if usable := usable_engines(package, reference):
        return usable[0]
    if held := _with_files(package, reference):
        raise _not_installed(held[0])
    what = "reference model" if reference else "model file"
    raise InputError(f"The package {package.path} holds no {what}. Use the whole exported folder.")


def load(package: Package, engine: str, threads: int, reference: bool = False) -> Run:
    """The package's model, or its full-precision reference, on one engine."""
    return probabilities_of(loader(package, engine, threads, reference)())


def loader(package: Package, engine: str, threads: int, reference: bool = False) -> Callable[[], Model]:
    """Read and check the files now. Each call then loads one more copy, whatever happens on the disk."""
    if engine not in ENGINES:
        raise InputError(f"Unknown engine {engine!r}. Choose {', '.join(ENGINES)} or reference.")
    if not 1 <= threads <= MAX_THREADS:
        raise InputError(f"The thread count must be at least 1 and at most {MAX_THREADS}, not {threads}.")
    chosen = ENGINES[engine]
    if not chosen.installed:
        raise _not_installed(engine)
    files = [package.read(name) for name in chosen.needs(reference)]

    def load_copy() -> Model:
        try:
            return chosen.open(files, threads)
        except Exception as error:  # the engines share no error class
            tested = ", ".join(f"{k} {v}" for k, v in package.manifest.minimum_runtimes.items())
            raise EdgeleafError(
                f"{engine} cannot load {package.path}: {last_line(error)}. Upgrade it, or try another."
                + (f" The package needs at least: {tested}." if tested else "")
            ) from error

    return load_copy


def _not_installed(engine: str) -> InputError:
    wheel = ENGINES[engine].modules[0].replace("_", "-")
    return InputError(f"The {engine} engine is not installed. Install it with: pip install {wheel}")
