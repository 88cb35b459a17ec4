"""Remake the built-in model: python -m edgeleaf.models.builtin.remake MANGO_PHOTOS"""

import io
import json
import logging
import sys
from dataclasses import asdict, replace

import numpy as np

from edgeleaf.exporting.pipeline import Request, build
from edgeleaf.models import builtin
from edgeleaf.models.names import BUILT_IN
from edgeleaf.photos import open_photos
from edgeleaf.training.head import train_head
from edgeleaf_export.options import Options
from edgeleaf_export.storage import graph_to_bytes

CREDIT = "MangoLeafBD (Ahmed et al. 2023, doi:10.17632/hxsnvwty3r.1)"
LICENCE = (
    f"Non-commercial use only. Trained on {CREDIT}, which is reported to be CC BY-NC. "
    "Backbone: Apache-2.0 (timm/densenet121.ra_in1k)."
)


def remake(data: str) -> None:
    photos = open_photos(data)
    trained = train_head(BUILT_IN, photos)
    made_by = {"photos": CREDIT, "command": f"python -m {__package__}.remake MANGO_PHOTOS"}
    card = replace(trained.card, licence=LICENCE, provenance=trained.card.provenance | made_by)
    kernel, bias = trained.model.layers[-1].get_weights()
    np.savez(builtin.HEAD, kernel=kernel, bias=bias)
    builtin.CARD.write_text(card.to_json())

    built = build(Request(BUILT_IN, BUILT_IN, Options(prune="auto"), photos))
    with np.load(io.BytesIO(graph_to_bytes(built.graph))) as arrays:
        np.savez_compressed(builtin.PRUNED, **arrays)
    report = asdict(built.report)
    record = {
        "engines": {each["engine"]: each["test"] for each in report["engines"]},
        "classes": report["classes"],
    }
    builtin.RECORD.write_text(json.dumps(record, indent=1) + "\n")


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    remake(*sys.argv[1:])
