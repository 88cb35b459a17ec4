"""What a device sends back, as JSON with these names. It leaves out whatever it cannot measure."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

Role = Literal["reference", "package", "float16"]  # float16: the reference at half precision, on a GPU


@dataclass
class Reading:
    """The device's state at one moment."""

    temperature_c: float | None = None
    clock_mhz: float | None = None
    throttled: bool | None = None  # slowed by heat or power at this moment
    throttled_since_boot: list[str] = field(default_factory=list)  # causes; a new one marks the run
    detail: str = ""  # for people: "under-voltage", "thermal status 2, battery 80%, charging"


@dataclass
class Throughput:
    threads: int
    photos: int
    seconds: float
    batch: int = 1


@dataclass
class Window:
    """One stretch of a sustained run, and the state at its end."""

    runs: int
    seconds: float
    reading: Reading = field(default_factory=Reading)


@dataclass
class ModelRun:
    """One model on one engine. A package is compared with the reference that has the same `engine`."""

    engine: str  # "litert", "litert-gpu", "onnxruntime-cuda"...
    role: Role
    precision: str  # int8, float16 or float32
    placement: str = ""  # where the graph really ran: "CPU: XNNPACK, 1 op outside it"
    error: str | None = None  # why it could not run; the rest is then empty
    latency_ms: list[float] = field(default_factory=list)
    load_ms: float | None = None
    first_answer_ms: float | None = None  # the first inference after loading
    peak_memory_mb: float | None = None
    # One entry for each of the job's photos, in order. None: the device could not read that photo.
    probabilities: list[list[float] | None] = field(default_factory=list)
    decode_ms: list[float] = field(default_factory=list)
    resize_ms: list[float] = field(default_factory=list)
    inference_ms: list[float] = field(default_factory=list)
    sample_probabilities: list[list[float]] = field(default_factory=list)
    throughput: list[Throughput] = field(default_factory=list)
    sustained: list[Window] = field(default_factory=list)


@dataclass
class Measurements:
    hardware: str  # "Raspberry Pi 4 Model B Rev 1.4"
    runs: list[ModelRun]
    system: dict[str, str] = field(default_factory=dict)  # operating system, architecture, cores...
    versions: dict[str, str] = field(default_factory=dict)
    emulated: bool = False  # the desktop then discards every time
    before: Reading = field(default_factory=Reading)
    during: list[Reading] = field(default_factory=list)  # after each engine's timed turns
    after: Reading = field(default_factory=Reading)
    probe_ms: dict[str, list[float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
