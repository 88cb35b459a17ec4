"""The files of a package."""

import io
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from edgeleaf_export.candidates import WRITERS, first_engine
from edgeleaf_export.drawn_leaves import draw_leaves
from edgeleaf_export.graph import Graph
from edgeleaf_export.running import Runner, on_engine
from edgeleaf_export.writers.metadata import standalone_tflite
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.manifest import LABELS, MANIFEST, REFERENCE, Manifest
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


def package_files(
    graph: Graph,
    reference: Graph,
    manifest: Manifest,
    engines: Collection[str],
    extras: Mapping[str, bytes] | None = None,
) -> dict[str, bytes]:
    """Path -> content, for all but the reports."""
    manifest = replace(manifest, minimum_runtimes=MINIMUM_RUNTIMES)
    first = first_engine(graph)
    models = {engine: model_files(engine, graph, manifest) for engine in dict.fromkeys([first, *engines])}
    files = {LABELS: manifest.labels_file, SAMPLES: _samples(on_engine(first, models[first]), manifest)}
    for engine in engines:
        files |= zip(ENGINES[engine].files, models[engine], strict=True)
    for engine in dict.fromkeys([first_engine(reference), "onnxruntime"]):
        files |= zip(ENGINES[engine].reference_files, WRITERS[engine](reference, False), strict=True)
    files |= extras or {}
    hashes = {name: sha256(content) for name, content in sorted(files.items())}
    return files | {MANIFEST: replace(manifest, files=hashes).with_checksum().to_json()}


def model_files(engine: str, graph: Graph, manifest: Manifest) -> list[bytes]:
    if engine == "litert":
        return [standalone_tflite(graph, manifest)]
    return WRITERS[engine](graph, manifest.precision == "float16")


def _samples(run: Runner, manifest: Manifest) -> bytes:
    """Inputs and expected outputs, for checking a device with no photos. Drawn, so no user's photo leaks."""
    inputs = np.stack([prepare(leaf, manifest.input) for leaf in draw_leaves(4, seed=1)])
    file = io.BytesIO()
    np.savez_compressed(file, inputs=inputs, probabilities=np.exp(run(inputs)))
    return file.getvalue()
