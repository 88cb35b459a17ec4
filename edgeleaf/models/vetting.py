"""What is refused in a .keras file before Keras reads it. A ValueError gives the cause."""

import json
import math
import zipfile
from collections.abc import Iterator
from typing import Any

CONFIG, WEIGHTS = "config.json", "model.weights.h5"
MAX_WEIGHTS, MAX_OTHERS = 2 << 30, 64 << 20  # bytes, unpacked
MAX_LAYERS = 10_000
# These run code, or read a file that the model names.
REFUSED = {"Lambda", "TFSMLayer", "TorchModuleWrapper", "JaxLayer", "FlaxLayer"}
REFUSED |= {"StringLookup", "IntegerLookup", "TextVectorization"}


def vet(archive: zipfile.ZipFile) -> None:
    members = archive.infolist()
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise ValueError("it uses a compression other than deflate")  # only these unpack in bounded memory
    others = sum(member.file_size for member in members if member.filename != WEIGHTS)
    stored = sum(member.file_size for member in members) - others
    if stored > MAX_WEIGHTS or others > MAX_OTHERS:
        raise ValueError(
            f"it unpacks to over {MAX_WEIGHTS >> 30} GB of weights or {MAX_OTHERS >> 20} MB of text"
        )
    if archive.testzip():
        raise ValueError("a checksum is wrong")
    objects = list(_objects(json.loads(archive.read(CONFIG))))
    for each in objects:
        package = str(each.get("module", "keras")).partition(".")[0]
        if each["class_name"] in REFUSED or package not in ("keras", "builtins"):
            raise ValueError(f"it holds a {each['class_name']!r:.60}, which could run code or read files")
    if sum("inbound_nodes" in each for each in objects) > MAX_LAYERS:
        raise ValueError(f"it has over {MAX_LAYERS:,} layers")
    if sum(map(_kernel_size, objects)) > stored:  # Keras would allocate them before it noticed
        raise ValueError("its layers need more weights than it holds")


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        if "class_name" in value:
            yield value
        value = [each for key, each in value.items() if key != "compile_config" or "inbound_nodes" in value]
    if isinstance(value, list):
        for each in value:
            yield from _objects(each)


def _kernel_size(layer: dict[str, Any]) -> int:
    config = layer.get("config")
    if not isinstance(config, dict) or not (width := config.get("units") or config.get("filters")):
        return 0
    inputs = layer.get("build_config", {}).get("input_shape", [1])[-1] // config.get("groups", 1)
    taps = 1 if "Separable" in layer["class_name"] else math.prod(map(int, config.get("kernel_size", ())))
    return abs(int(width) * int(inputs) * taps)
