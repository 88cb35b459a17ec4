"""Assemble a TFLite flatbuffer through LiteRT's schema classes."""

from typing import Any, NamedTuple

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from edgeleaf_export.ir import Array


class Builtin(NamedTuple):
    """One of TFLite's ops."""

    name: str
    options: str | None  # their class, less "Options"
    float_version: int = 1  # the version that its float32 kernel needs
    int8_version: int = 2


class _SharingBuilder(flatbuffers.Builder):  # type: ignore[misc]
    """Writes equal vectors once. The lists of zero points alone take 16 bytes for each channel."""

    def __init__(self) -> None:
        super().__init__()
        self._written: dict[tuple[str, bytes], int] = {}

    def CreateNumpyVector(self, values: Array) -> int:
        key = (values.dtype.str, values.tobytes())
        if key not in self._written:
            self._written[key] = super().CreateNumpyVector(values)
        return self._written[key]


class Flatbuffer:
    def __init__(self) -> None:
        self.tensors: list[Any] = []
        self._operators: list[Any] = []
        self._buffers = [schema.BufferT()]  # the first is empty, by convention
        self._codes: dict[tuple[str, int], int] = {}

    def tensor(
        self, shape: Any, dtype: Any, scale: Any = None, zero_point: int = 0, axis: int = 0, name: str = ""
    ) -> int:
        kind = getattr(schema.TensorType, np.dtype(dtype).name.upper())
        name = name or f"{len(self.tensors):x}"  # OpenVINO and OpenCV tell tensors apart by name
        tensor = schema.TensorT(shape=[int(size) for size in shape], type=kind, name=name)
        if scale is not None:
            scales = np.atleast_1d(scale).astype(np.float32)
            points = np.full(len(scales), zero_point, np.int64)
            tensor.quantization = schema.QuantizationParametersT(
                scale=scales, zeroPoint=points, quantizedDimension=axis
            )
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def constant(self, data: Array, scale: Any = None, zero_point: int = 0, axis: int = 0) -> int:
        index = self.tensor(data.shape, data.dtype, scale, zero_point, axis)
        self.tensors[index].buffer = self._buffer(data.tobytes())
        return index

    def _buffer(self, data: bytes) -> int:
        self._buffers.append(schema.BufferT(data=np.frombuffer(data, np.uint8)))
        return len(self._buffers) - 1

    def op(self, op: Builtin, inputs: list[int], output: int, **options: Any) -> int:
        kind = op.options and f"{op.options}Options"
        int8 = self.tensors[inputs[0]].type == schema.TensorType.INT8
        code = op.name, op.int8_version if int8 else op.float_version
        operator = schema.OperatorT(
            opcodeIndex=self._codes.setdefault(code, len(self._codes)),
            inputs=inputs,
            outputs=[output],
            builtinOptionsType=getattr(schema.BuiltinOptions, kind or "NONE"),
            builtinOptions=getattr(schema, f"{kind}T")(**options) if kind else None,
        )
        self._operators.append(operator)
        return output

    def finish(self, sources: list[int], results: list[int], metadata: bytes | None) -> bytes:
        codes = [(getattr(schema.BuiltinOperator, name), version) for name, version in self._codes]
        model = schema.ModelT(
            version=3,
            description="edgeleaf",
            operatorCodes=[
                schema.OperatorCodeT(deprecatedBuiltinCode=min(code, 127), builtinCode=code, version=version)
                for code, version in codes
            ],
            subgraphs=[schema.SubGraphT(self.tensors, sources, results, self._operators, "main")],
            metadata=[schema.MetadataT("TFLITE_METADATA", self._buffer(metadata))] if metadata else None,
            buffers=self._buffers,
        )
        ends = [[schema.TensorMapT(self.tensors[at].name, at) for at in end] for end in (sources, results)]
        model.signatureDefs = [schema.SignatureDefT(*ends, signatureKey="serving_default")]
        builder = _SharingBuilder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())
