"""Tools that always prepare photos in one way, and how their files are known."""

import re
from pathlib import Path

from edgeleaf_export.frontends.files import TEACHABLE, Network
from edgeleaf_export.frontends.preprocessing.overrides import PreprocessingOverrides
from edgeleaf_export.frontends.preprocessing.scales import SIGNED, UNIT, Fit
from edgeleaf_runtime.manifest import LABELS

ULTRALYTICS = "Ultralytics"
MAKERS = {
    TEACHABLE: PreprocessingOverrides(scale=SIGNED, channels="rgb", fit=Fit("crop")),
    ULTRALYTICS: PreprocessingOverrides(scale=UNIT, channels="rgb", filter="bilinear", fit=Fit("crop")),
}
TEACHABLE_FILES = ("keras_model.h5", "model.savedmodel")


def maker_of(path: Path, network: Network) -> str:
    """A key of MAKERS, or nothing."""
    if (author := network.metadata.get("author", "")) in MAKERS:
        return author
    if network.metadata.get("task") == "classify" and "names" in network.metadata:
        return ULTRALYTICS
    return TEACHABLE if path.name.lower() in TEACHABLE_FILES and teachable_labels(path) else ""


def teachable_labels(path: Path) -> bool:
    """Whether the labels beside this model are numbered as Teachable Machine numbers them."""
    file = path.parent / LABELS
    if not file.is_file():
        return False
    with file.open("rb") as lines:
        return bool(re.match(rb"0 .+\n1 ", lines.read(1024)))
