"""ONNX files, and the weights that they keep in files beside them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path

import numpy as np
import onnx
import onnx.inliner
import onnx.version_converter
from onnx import TensorProto, numpy_helper

from edgeleaf_export.frontends.about import shown
from edgeleaf_export.frontends.files.kinds import QUANTIZED, check_download, check_size
from edgeleaf_export.frontends.onnx.protos import every, inputs_of, opset_of, sizes_of
from edgeleaf_export.frontends.proof import Original, in_batches
from edgeleaf_export.frontends.signature import Dims, check_signature
from edgeleaf_runtime.engines import onnxruntime_session
from edgeleaf_runtime.errors import InputError

OLDEST_OPSET = 11
INTEGER_OPS = re.compile(r"(De|Dynamic)?[Qq]uantize|QLinear|QGemm|(Conv|MatMul)Integer")
OTHER_FLOATS = (TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.DOUBLE)


@dataclass(frozen=True)
class Piece:
    """Where a tensor's bytes are."""

    tensor: TensorProto
    file: Path
    offset: int
    length: int


@dataclass(frozen=True)
class OnnxFile:
    proto: onnx.ModelProto
    pieces: list[Piece]

    @classmethod
    def read(cls, path: Path) -> OnnxFile:
        proto = onnx.load_model_from_string(path.read_bytes())
        if not proto.graph.node or not proto.opset_import:
            raise ValueError("it holds no whole ONNX graph")
        if any(INTEGER_OPS.match(node.op_type) for node in every(onnx.NodeProto, proto)):
            raise InputError(f"{path} {QUANTIZED}")
        tensors = every(TensorProto, proto)
        pieces = [_piece(each, path) for each in tensors if each.data_location == TensorProto.EXTERNAL]
        check_size(path, path.stat().st_size + sum(piece.length for piece in pieces))
        _drop_repeated_outputs(proto.graph)
        for photo in inputs_of(proto):
            _settle_channels(photo, proto.graph)
        check_signature(_shapes(inputs_of(proto)), _shapes(proto.graph.output))
        return cls(proto, pieces)

    def open(self) -> Original:
        proto = self.proto
        for piece in self.pieces:
            piece.tensor.raw_data = np.fromfile(
                piece.file, np.uint8, piece.length, offset=piece.offset
            ).tobytes()
            piece.tensor.ClearField("data_location")
            piece.tensor.ClearField("external_data")
        proto = onnx.inliner.inline_local_functions(proto) if proto.functions else proto
        _to_float32(proto)
        if opset_of(proto) < OLDEST_OPSET:
            proto = onnx.version_converter.convert_version(proto, OLDEST_OPSET)
        photo = inputs_of(proto)[0]
        # Started only once every op has been vetted.
        session = cache(lambda: onnxruntime_session(proto.SerializeToString(), threads=1))
        run = in_batches(lambda photos: session().run(None, {photo.name: photos})[0], sizes_of(photo)[0] or 1)
        return Original(proto, run, onnx.helper.tensor_dtype_to_np_dtype(photo.type.tensor_type.elem_type))


def _shapes(values: Iterable[onnx.ValueInfoProto]) -> dict[str, Dims]:
    return {shown(value.name): [size or None for size in sizes_of(value)] for value in values}


def _drop_repeated_outputs(graph: onnx.GraphProto) -> None:
    """Those that only restate the scores, as the best class or as probabilities."""
    names = {each.name for each in graph.output}
    repeated = {
        node.output[0]
        for node in graph.node
        if node.op_type == "ArgMax" or (node.op_type in ("Softmax", "Sigmoid") and node.input[0] in names)
    }
    for output in list(graph.output):
        if output.name in repeated and len(graph.output) > 1:
            graph.output.remove(output)


def _settle_channels(photo: onnx.ValueInfoProto, graph: onnx.GraphProto) -> None:
    """Hugging Face's exporter leaves their number open. They come first unless the graph moves them there."""
    sizes = sizes_of(photo)
    if len(sizes) == 4 and not {sizes[1], sizes[3]} & {1, 3}:
        opening = takewhile(lambda node: node.op_type != "Conv", graph.node)
        moved = any(
            each.name == "perm" and each.ints == [0, 3, 1, 2] for node in opening for each in node.attribute
        )
        axis = 3 if moved else 1
        photo.type.tensor_type.shape.dim[axis].dim_value = sizes[axis] or 3


def _piece(tensor: TensorProto, model: Path) -> Piece:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    name, folder = entries["location"], model.parent.resolve()
    file = (folder / name).resolve()
    if not file.is_relative_to(folder):
        raise InputError(
            f"{model} takes weights from {shown(name)}, which leads outside its folder. Put the weights file "
            "itself, and not a link, beside the model."
        )
    if not file.is_file():
        raise InputError(
            f"{model} keeps its weights in {shown(name)}, which is missing. Put it beside the model."
        )
    check_download(file)
    offset, size = int(entries.get("offset", 0)), file.stat().st_size
    length = int(entries.get("length", size - offset))
    if not 0 <= offset <= offset + length <= size:
        raise ValueError(f"{name} ends before its weights do")
    return Piece(tensor, file, offset, length)


def _to_float32(proto: onnx.ModelProto) -> None:
    """Half precision is too coarse to calibrate from, or to compare with."""
    for tensor in every(TensorProto, proto):
        if tensor.data_type in OTHER_FLOATS:
            tensor.CopyFrom(
                numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float32), tensor.name)
            )
    for declared in every(onnx.TypeProto.Tensor, proto):
        if declared.elem_type in OTHER_FLOATS:
            declared.elem_type = TensorProto.FLOAT
    for attribute in every(onnx.AttributeProto, proto):
        if attribute.name == "to" and attribute.i in OTHER_FLOATS:
            attribute.i = TensorProto.FLOAT
