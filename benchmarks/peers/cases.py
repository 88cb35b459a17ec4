"""What is compared: each case is one reference model on one set of photos, and has rows."""

from dataclasses import dataclass, replace

from edgeleaf_runtime.engines import ENGINES

AVX2 = "openvino-avx2"  # OpenVINO as it runs on a processor without VNNI
LITERT, PLAIN, ALL = ("litert",), tuple(ENGINES), (*ENGINES, AVX2)
SEEDS = (0, 1, 2)
EXPORT = "export"


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    recipe: str  # a module in recipes/, or EXPORT
    engines: tuple[str, ...] = ()  # none: a Keras model that other rows start from
    source: str | None = "source"  # the row that this one starts from
    options: tuple[str, ...] = ()
    seed: int | None = None
    degraded: bool = False  # also scored on degraded photos


@dataclass(frozen=True)
class Case:
    model: str
    photos: str
    rows: tuple[Row, ...]  # each after its source

    @property
    def name(self) -> str:
        return f"{self.model}-{self.photos}"

    def row(self, name: str) -> Row:
        return next(row for row in self.rows if row.name == name)


def _export(name: str, options: str, engines: tuple[str, ...] = PLAIN) -> Row:
    return Row(
        f"edgeleaf-{name}", f"edgeleaf {options}".strip(), EXPORT, engines, options=(*options.split(),)
    )


def _seeded(row: Row) -> tuple[Row, ...]:
    return tuple(replace(row, name=f"{row.name}-{seed}", seed=seed) for seed in SEEDS)


def _without_photos(row: Row) -> Row:
    return replace(row, title=f"{row.title}, no photos", source=None)


def _mobilenet(name: str, title: str) -> tuple[Row, ...]:
    return (
        Row(name, f"{title}, fine-tuning", "mobilenet", source=None),
        Row(f"{name}-float", f"{title} float", "tflite_float", LITERT, name),
        Row(f"{name}-int8", f"{title} int8", "tflite_int8", LITERT, name),
    )


REFERENCE = Row("reference", "float reference", "reference", ALL)
CONVERTER = Row("converter", "TensorFlow converter int8", "tflite_int8", LITERT)
NNCF = Row("nncf", "NNCF int8", "nncf_int8", ("openvino", AVX2), "reference")
ORT = Row("ort", "ONNX Runtime quantizer int8", "ort_int8", ("onnxruntime",), "reference")
STOCK = {engine: row.name for row in (CONVERTER, NNCF, ORT) for engine in row.engines}

_SOURCE = Row("source", "edgeleaf train", "head", source=None)
_STOCK = (_SOURCE, REFERENCE, CONVERTER, NNCF, ORT)
_SPARSE = (
    Row("sparse", "magnitude pruning", "magnitude_pruning"),
    Row("sparse-int8", "magnitude pruning, then converter int8", "tflite_int8", LITERT, "sparse"),
)
_MOBILENETS = (
    *_mobilenet("mobilenetv3small", "MobileNetV3-Small"),
    *_mobilenet("mobilenetv2", "MobileNetV2"),
)
_UNPRUNED = _export("unpruned", "--prune off", ALL)
_DEFAULT = _seeded(replace(_export("default", ""), degraded=True))
_SEARCHES = (*_DEFAULT, *_seeded(_export("student", "--student mobilenetv2")))
_MANGO_ONLY = (
    _export("ratio", "--prune 0.8"),
    _without_photos(_export("builtin", "")),
    _without_photos(_export("builtin-unpruned", "--prune off")),
)
_UNTUNED = (
    _SOURCE,
    replace(REFERENCE, engines=LITERT),
    CONVERTER,
    replace(_DEFAULT[0], engines=LITERT, degraded=False),
)

CASES = {
    case.name: case
    for case in (
        Case("mdcn", "mango", (*_STOCK, *_SPARSE, *_MOBILENETS, _UNPRUNED, *_MANGO_ONLY, *_SEARCHES)),
        Case("mdcn", "beans", (*_STOCK, *_SPARSE, _UNPRUNED, *_SEARCHES)),
        Case("densenet121", "mango", (*_STOCK, _UNPRUNED)),
        Case("densenet121", "beans", (*_STOCK, _UNPRUNED)),
        Case("mdcn", "blackgram", _UNTUNED),
        Case("mdcn", "tea", _UNTUNED),
    )
}
