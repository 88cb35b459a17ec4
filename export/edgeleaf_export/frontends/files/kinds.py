"""Tell from its content what a file is, and explain those that edgeleaf cannot take."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py

from edgeleaf_export.frontends.about import GRAPH, shown
from edgeleaf_runtime.errors import EdgeleafError, InputError, last_line

KERAS, ONNX, SAVED_MODEL = "Keras model", "ONNX model", "TensorFlow SavedModel"
MAX_BYTES = 2_000_000_000  # about what one protobuf message holds
CONFIG, WEIGHTS = "config.json", "model.weights.h5"
MODEL_SUFFIXES = (".keras", ".h5", ".hdf5", ".onnx")

WANTED = "Give a .keras, .h5 or .onnx file, or a SavedModel folder."
SAVE_WHOLE = 'Build the model in Keras, call model.load_weights(...), then model.save("model.keras").'
TO_ONNX = (
    "Load it in PyTorch and export it, with the size it was trained on:\n"
    '  torch.onnx.export(model.eval(), (torch.zeros(1, 3, 224, 224),), "model.onnx")'
)
WEIGHTS_ONLY = f"holds only weights, not the model's layers. {SAVE_WHOLE}"
PYTORCH = f"is a PyTorch file, which can only be opened by running code. {TO_ONNX}"
AGAIN = "Download or save it again."
EMPTY = f"is empty. {AGAIN}"
QUANTIZED = "is already quantized, and edgeleaf prunes and calibrates float weights. Give the float model."

# How a file starts -> what it then is.
STARTS = {
    rb"\s*\Z": EMPTY,
    rb"version https://git-lfs": (
        "is a Git LFS pointer, and the model itself was not downloaded. Run git lfs pull in its repository."
    ),
    rb"(?i)\s*<(!doctype html|html)": "is a web page. Use that page's download link to get the model itself.",
    rb"....TFL3": (
        "is a TFLite file, which is a finished export. Give the Keras, SavedModel or ONNX model that it was "
        "converted from."
    ),
    rb"\x80\x02\x8a\x0a\x6c\xfc": PYTORCH,  # the pickled number that torch.save began with before 1.6
    rb'....\0\0\0\0\{\s*"': f"is a safetensors file, which holds weights and no layers. {TO_ONNX}",
    rb"\x80[\x02-\x05]": (
        "is a pickle, which can run any code, so edgeleaf never opens one. If it is a Keras model that you "
        f'trust, load it and call model.save("model.keras"). If it is from PyTorch: {TO_ONNX}'
    ),
    rb'\s*\{.*"(modelTopology|weightsManifest)"': (
        "is a TensorFlow.js model. Give the Keras model; in Teachable Machine, export Tensorflow, then Keras."
    ),
}
# For those whose first bytes say nothing.
SUFFIXES = {
    r"\.(index|data-\d+-of-\d+|npz|npy)": WEIGHTS_ONLY,
    r"\.pb": "is a bare TensorFlow graph. Give the SavedModel folder, or convert it to ONNX with tf2onnx.",
}


def identify(path: Path) -> str:
    if path.is_dir():
        return _folder(path)
    if not path.is_file():
        raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}. {WANTED}")
    start = check_start(path)
    if path.name == GRAPH:
        return _folder(path.parent)
    if start.startswith(b"PK"):
        return _archive(path)
    if h5py.is_hdf5(path):
        return KERAS
    if start.startswith(b"\x08"):  # the field that holds the format's version
        return ONNX
    known = (why for suffix, why in SUFFIXES.items() if re.fullmatch(suffix, path.suffix))
    raise InputError(f"{path} {next(known, f'is not a model that edgeleaf knows. {WANTED}')}")


def check_start(path: Path) -> bytes:
    with path.open("rb") as file:
        start = file.read(512)
    for pattern, why in STARTS.items():
        if re.match(pattern, start, re.DOTALL):
            raise InputError(f"{path} {why}")
    check_size(path, path.stat().st_size)
    return start


def check_download(path: Path) -> None:
    """For a file of bare numbers, whose start could look like anything."""
    with path.open("rb") as file:
        if file.read(23) in (b"", b"version https://git-lfs"):
            check_start(path)


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path} holds {size / 1e9:,.1f} GB, and the limit is {MAX_BYTES / 1e9:g} GB. Save it without "
            "its optimizer's state, or give a smaller model."
        )


def _folder(path: Path) -> str:
    if (path / GRAPH).is_file():
        check_start(path / GRAPH)
        variables = list(path.glob("variables/variables.*"))
        for each in variables:
            check_download(each)
        check_size(path, sum(each.stat().st_size for each in variables))
        return SAVED_MODEL
    if (path / CONFIG).is_file() and (path / WEIGHTS).is_file():  # an unzipped .keras
        check_start(path / WEIGHTS)
        check_download(path / CONFIG)
        return KERAS
    if not any(path.iterdir()):
        raise InputError(f"{path} {EMPTY}")
    models = _models_among([str(each) for each in (*path.glob("*"), *path.glob(f"*/{GRAPH}"))])
    raise InputError(f"{path} is a folder with no {GRAPH}. " + (f"Give {models}." if models else WANTED))


def _archive(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
    if not names:
        raise InputError(f"{path} {EMPTY}")
    if CONFIG in names and WEIGHTS in names:
        return KERAS
    if any(
        name.endswith(("/data.pkl", "/archive_format", "serialized_exported_program.json")) for name in names
    ):
        raise InputError(f"{path} {PYTORCH}")
    if all(name.endswith(".npy") for name in names):
        raise InputError(f"{path} {WEIGHTS_ONLY}")
    models = _models_among(names)
    raise InputError(
        f"{path} is a zip of other files. " + (f"Unzip it and give {models}." if models else WANTED)
    )


def _models_among(names: list[str]) -> str:
    return " or ".join(sorted(name for name in names if name.endswith((*MODEL_SUFFIXES, GRAPH)))[:3])


@contextmanager
def refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except EdgeleafError:
        raise
    except Exception as error:  # the frameworks share no error class, and raise any on a damaged file
        while error.__context__ and not isinstance(error, zipfile.BadZipFile):
            error = error.__context__  # type: ignore[assignment]  # Keras wraps the cause in whole configs
        cause = shown(last_line(str(error).strip().partition("\n")[0]))
        raise InputError(f"Cannot load {path}: {cause}. It may be cut short or damaged. {AGAIN}") from error
