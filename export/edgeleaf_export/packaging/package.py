"""The files of a package."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from edgeleaf_export.data.synthetic_leaves import draw_leaves
from edgeleaf_export.execution.runners import all_outputs
from edgeleaf_export.execution.teacher import OnnxTeacher, Teacher, graph_of
from edgeleaf_export.ir import Graph
from edgeleaf_export.targets.metadata import standalone_tflite
from edgeleaf_export.targets.writers import WRITERS, first_engine
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.manifest import LABELS, MANIFEST, ONNX, REFERENCE, Manifest
from edgeleaf_runtime.package import sha256
from edgeleaf_runtime.photo import prepare

SAMPLES = REFERENCE + "samples.npz"
# The oldest version of each engine that the files have been run on.
MINIMUM_RUNTIMES = {
    "tflite-runtime": "2.14",
    "ai-edge-litert": "2.4",
    "openvino": "2026.5",
    "onnxruntime": "1.32",
}

Files = dict[str, bytes]  # by their paths in the package


@dataclass(frozen=True)
class Written:
    """A finished graph as the bytes that are judged and, if they pass, published."""

    graph: Graph
    manifest: Manifest
    models: dict[str, list[bytes]]  # by engine

    @classmethod
    def of(cls, graph: Graph, manifest: Manifest, engines: Iterable[str]) -> Written:
        manifest = replace(manifest, minimum_runtimes=MINIMUM_RUNTIMES)
        return cls(graph, manifest, {engine: _model_files(engine, graph, manifest) for engine in engines})

    @property
    def model_files(self) -> Files:
        pairs = (zip(ENGINES[engine].files, data, strict=True) for engine, data in self.models.items())
        return {name: data for each in pairs for name, data in each}

    @property
    def measured_file(self) -> bytes:
        """model.tflite, which every size refers to, even if it is not asked for."""
        engine = first_engine(self.graph)
        return (self.models.get(engine) or _model_files(engine, self.graph, self.manifest))[0]

    def package(self, reference: Teacher, extras: Mapping[str, bytes] | None = None) -> Files:
        """All but the reports."""
        files = {LABELS: self.manifest.labels_file, SAMPLES: self._samples(), **(extras or {})}
        files |= self.model_files | _reference_files(reference)
        hashes = {name: sha256(content) for name, content in sorted(files.items())}
        return files | {MANIFEST: replace(self.manifest, files=hashes).with_checksum().to_json()}

    def _samples(self) -> bytes:
        """Inputs and outputs, for checking a device with no photos. Drawn, so that no user's photo leaks."""
        inputs = np.stack([prepare(leaf, self.manifest.input) for leaf in draw_leaves(4, seed=1)])
        file, run = io.BytesIO(), all_outputs(*min(self.models.items()), outputs=1)
        np.savez_compressed(file, inputs=inputs, probabilities=run(inputs))
        return file.getvalue()


def _model_files(engine: str, graph: Graph, manifest: Manifest) -> list[bytes]:
    if engine == "litert":
        return [standalone_tflite(graph, manifest)]
    return WRITERS[engine](graph, manifest.precision == "float16")


def _reference_files(reference: Teacher) -> Files:
    if graph := graph_of(reference):
        engines = dict.fromkeys([first_engine(graph), "onnxruntime"])
        return {ENGINES[engine].reference_files[0]: WRITERS[engine](graph, False)[0] for engine in engines}
    return {REFERENCE + ONNX: reference.model} if isinstance(reference, OnnxTeacher) else {}
