"""A graph as one .npz file: arrays and JSON, so that loading it runs no code."""

import io
import json
from dataclasses import asdict
from typing import Any

import numpy as np

from edgeleaf_export.ir import Graph, Layer, QuantParams
from edgeleaf_runtime.manifest import Resize

ARRAYS = ("weight", "bias", "weight_scale")


def graph_to_bytes(graph: Graph) -> bytes:
    arrays: dict[str, Any] = {}
    layers = []
    for number, layer in enumerate((*graph.layers, *graph.familiarity)):
        entry = {
            key: getattr(layer, key) for key in ("name", "op", "inputs", "int8", *layer.facts.attributes)
        }
        if layer.weight_scale.size:
            entry["weight"] = layer.integer_weight()
        arrays |= {f"{number}.{key}": values for key in ARRAYS if len(values := entry.pop(key, ()))}
        layers.append({**entry, "quant": layer.quant and asdict(layer.quant)})
    file = io.BytesIO()
    main = len(graph.layers)
    described = {"input": asdict(graph.input), "layers": layers[:main], "familiarity": layers[main:]}
    np.savez(file, graph=json.dumps(described).encode(), **arrays)
    return file.getvalue()


def graph_from_bytes(data: bytes) -> Graph:
    with np.load(io.BytesIO(data)) as file:
        described = json.loads(file["graph"].item())
        layers = []
        for number, entry in enumerate(described["layers"] + described["familiarity"]):
            known: dict[str, Any] = {
                key: tuple(value) if isinstance(value, list) else value for key, value in entry.items()
            }
            known |= {key: file[f"{number}.{key}"] for key in ARRAYS if f"{number}.{key}" in file}
            if "weight_scale" in known:
                known["weight"] = known["weight"] * known["weight_scale"][:, None, None, None]
            layers.append(Layer(**{**known, "quant": entry["quant"] and QuantParams(**entry["quant"])}))
    main = len(described["layers"])
    return Graph(Resize(**described["input"]), tuple(layers[:main]), tuple(layers[main:]))
