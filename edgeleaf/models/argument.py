"""What --model names, checked before TensorFlow takes its seconds to load."""

import zipfile
from contextlib import suppress
from pathlib import Path

from edgeleaf.models.names import CARD, NAMES
from edgeleaf_export.frontends import PreprocessingOverrides
from edgeleaf_runtime.errors import InputError


def has_card(path: Path) -> bool:
    """Whether edgeleaf train wrote the file."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return CARD in archive.namelist()
    return False


def check_model(model: str, overrides: PreprocessingOverrides) -> None:
    path = Path(model)
    if model in NAMES or has_card(path):
        overrides.refuse_for(model)
    elif path.exists():
        from edgeleaf_export.frontends import check_file  # it brings ONNX, which the others do without

        check_file(path)
    else:
        raise InputError(
            f"No model at {model}. Give a Keras or ONNX file, a SavedModel, or one of {', '.join(NAMES)}."
        )
