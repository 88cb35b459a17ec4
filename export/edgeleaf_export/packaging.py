"""The files of a package."""

import io
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from edgeleaf_export.candidates import WRITERS
from edgeleaf_export.drawn_leaves import draw_leaves
from edgeleaf_export.graph import Graph
from edgeleaf_export.running import on_engine
from edgeleaf_export.writers.metadata import labels_file, standalone_tflite
from edgeleaf_runtime.engines import ENGINES
from edgeleaf_runtime.manifest import LABELS, MANIFEST, ONNX, REFERENCE, TFLITE, Manifest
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
    graph: Graph, reference: Graph, manifest: Manifest, engines: Collection[str]
) -> dict[str, bytes]:
    """Path -> content, for all but the reports."""
    manifest = replace(manifest, minimum_runtimes=MINIMUM_RUNTIMES)
    tflite = standalone_tflite(graph, manifest)
    files = {LABELS: labels_file(manifest), SAMPLES: _samples(tflite, manifest)}
    for engine in engines:
        contents = [tflite] if engine == "litert" else WRITERS[engine](graph, manifest.precision == "float16")
        files |= zip(ENGINES[engine].files, contents, strict=True)
    for engine, name in (("litert", TFLITE), ("onnxruntime", ONNX)):
        (files[REFERENCE + name],) = WRITERS[engine](reference, False)
    hashes = {name: sha256(content) for name, content in sorted(files.items())}
    return files | {MANIFEST: replace(manifest, files=hashes).to_json()}


def _samples(tflite: bytes, manifest: Manifest) -> bytes:
    """Inputs and expected outputs, for checking a device with no photos. Drawn, so no user's photo leaks."""
    inputs = np.stack([prepare(leaf, manifest.input) for leaf in draw_leaves(4, seed=1)])
    file = io.BytesIO()
    np.savez_compressed(file, inputs=inputs, probabilities=np.exp(on_engine("litert", [tflite])(inputs)))
    return file.getvalue()
