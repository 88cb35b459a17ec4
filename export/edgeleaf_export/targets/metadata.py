"""What lets model.tflite stand alone: TFLite metadata, and a zip of its labels and manifest."""

import io
import zipfile
from dataclasses import replace

import flatbuffers

from edgeleaf_export.ir import INPUT, Graph
from edgeleaf_export.targets.litert import write_tflite
from edgeleaf_runtime.manifest import LABELS, MANIFEST, Manifest
from edgeleaf_runtime.package import FLATBUFFER, sha256

# Enum values and, below, field numbers are those of TFLite's metadata_schema.fbs.
FEATURE_PROPERTIES, IMAGE_PROPERTIES = 1, 2
RGB = 1
TENSOR_AXIS_LABELS = 2


def standalone_tflite(graph: Graph, manifest: Manifest) -> bytes:
    model = write_tflite(graph, manifest.precision == "float16", _metadata(graph, manifest))
    inner = replace(manifest, files={FLATBUFFER: sha256(model)}, checksum="")
    file = io.BytesIO(model)
    with zipfile.ZipFile(file, "a") as archive:  # stored, not deflated, as the readers demand
        archive.writestr(zipfile.ZipInfo(LABELS), manifest.labels_file)
        archive.writestr(zipfile.ZipInfo(MANIFEST), inner.to_json())
    return file.getvalue()


def _metadata(graph: Graph, manifest: Manifest) -> bytes:
    builder = flatbuffers.Builder(1024)
    text = builder.CreateString

    def table(offsets: dict[int, int], enums: dict[int, int] | None = None) -> int:
        builder.StartObject(8)
        for slot, offset in offsets.items():
            builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
        for slot, value in (enums or {}).items():
            builder.PrependInt8Slot(slot, value, 0)
        return int(builder.EndObject())

    def list_of(*offsets: int) -> int:
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return int(builder.EndVector())

    image = table({1: table({}, {0: RGB})}, {0: IMAGE_PROPERTIES})
    photo = table({0: text(INPUT), 1: text("uint8 RGB, not scaled or normalised"), 3: image})
    labels = table({0: text(LABELS)}, {2: TENSOR_AXIS_LABELS})
    features = table({1: table({})}, {0: FEATURE_PROPERTIES})
    results = [table({0: text("probabilities"), 3: features, 6: list_of(labels)})]
    if graph.familiarity:  # MediaPipe wants every output described
        meaning = text("0 to 1: under 0.5, the photo is not of a leaf that this model knows")
        results.append(table({0: text("familiarity"), 1: meaning, 3: features}))
    subgraph = table({2: list_of(photo), 3: list_of(*results)})
    root = table({0: text(manifest.name), 3: list_of(subgraph), 5: text(manifest.licence), 7: text("1.0.0")})
    builder.Finish(root, b"M001")
    return bytes(builder.Output())
