"""Remake the built-in model: python -m edgeleaf.models.builtin.remake MANGO_PHOTOS [--fits]

--fits remakes only the familiarity and calibration.
"""

import logging
import sys
from dataclasses import replace

import numpy as np

from edgeleaf.models import builtin
from edgeleaf.models.export_inputs import compiler_inputs
from edgeleaf.models.names import BUILT_IN
from edgeleaf.models.source import open_source
from edgeleaf.photos import PhotoSet, open_photos
from edgeleaf.photos.fingerprints import FINGERPRINTS, SAMPLE, spread
from edgeleaf.training.head import train_head
from edgeleaf_export import GraphTeacher, Options, export_model
from edgeleaf_export.frontends import PreprocessingOverrides

CREDIT = "MangoLeafBD (Ahmed et al. 2023, doi:10.17632/hxsnvwty3r.1)"
LICENCE = (
    f"Non-commercial use only. Trained on {CREDIT}, which is reported to be CC BY-NC. "
    "Backbone: Apache-2.0 (timm/densenet121.ra_in1k)."
)


def remake_head(photos: PhotoSet) -> None:
    trained = train_head(BUILT_IN, photos)
    made_by = {"photos": CREDIT, "command": f"python -m {__package__}.remake MANGO_PHOTOS"}
    fingerprints = trained.card.provenance[FINGERPRINTS]
    provenance = trained.card.provenance | made_by | {FINGERPRINTS: spread(fingerprints, SAMPLE)}
    card = replace(trained.card, licence=LICENCE, provenance=provenance)
    builtin.LEARNT.write_text("\n".join(fingerprints) + "\n")
    kernel, bias = trained.model.layers[-1].get_weights()
    np.savez(builtin.HEAD, kernel=kernel, bias=bias)
    builtin.CARD.write_text(card.to_json())


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    mango, whole = open_photos(sys.argv[1]), "--fits" not in sys.argv
    if whole:
        remake_head(mango)
    source, data = compiler_inputs(
        open_source(BUILT_IN, None, None, PreprocessingOverrides(), []), BUILT_IN, "", mango, None, []
    )
    if whole:
        exported = export_model(source, data, Options(prune="auto"))
        builtin.STORED.save_search(exported.graph, exported.report)
    assert isinstance(source.model, GraphTeacher)
    builtin.STORED.save_rejection(source.model.graph, data)
