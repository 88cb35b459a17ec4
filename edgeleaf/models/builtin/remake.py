"""Remake the built-in model: python -m edgeleaf.models.builtin.remake MANGO_PHOTOS [--fits]

--fits remakes only the familiarity and calibration.
"""

import io
import json
import logging
import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from edgeleaf.exporting.pipeline import Request, build, gather
from edgeleaf.exporting.source import open_source
from edgeleaf.exporting.stated import Stated
from edgeleaf.models import builtin
from edgeleaf.models.names import BUILT_IN
from edgeleaf.photos import PhotoSet, open_photos
from edgeleaf.photos.marks import MARKS, SAMPLE, spread
from edgeleaf.training.head import train_head
from edgeleaf_export.graph import Graph
from edgeleaf_export.options import Options
from edgeleaf_export.passes.simplify import simplify
from edgeleaf_export.storage import graph_from_bytes, graph_to_bytes
from edgeleaf_export.trust import fit_trust

CREDIT = "MangoLeafBD (Ahmed et al. 2023, doi:10.17632/hxsnvwty3r.1)"
LICENCE = (
    f"Non-commercial use only. Trained on {CREDIT}, which is reported to be CC BY-NC. "
    "Backbone: Apache-2.0 (timm/densenet121.ra_in1k)."
)


def remake(photos: PhotoSet) -> None:
    trained = train_head(BUILT_IN, photos)
    made_by = {"photos": CREDIT, "command": f"python -m {__package__}.remake MANGO_PHOTOS"}
    marks = trained.card.provenance[MARKS]
    provenance = trained.card.provenance | made_by | {MARKS: spread(marks, SAMPLE)}
    card = replace(trained.card, licence=LICENCE, provenance=provenance)
    builtin.LEARNT.write_text("\n".join(marks) + "\n")
    kernel, bias = trained.model.layers[-1].get_weights()
    np.savez(builtin.HEAD, kernel=kernel, bias=bias)
    builtin.CARD.write_text(card.to_json())

    built = build(Request(BUILT_IN, BUILT_IN, Options(prune="auto"), photos))
    _save(built.graph, builtin.PRUNED)
    report = asdict(built.report)
    record = {
        "engines": {each["engine"]: each["test"] for each in report["engines"]},
        "classes": report["classes"],
        "trust": report["trust"],
    }
    builtin.RECORD.write_text(json.dumps(record, indent=1) + "\n")


def refit(photos: PhotoSet) -> None:
    source = open_source(BUILT_IN, None, None, Stated(), [])
    evidence = gather(source, photos, Options.max_drop)
    graphs = {"pruned": graph_from_bytes(builtin.PRUNED.read_bytes()), "unpruned": simplify(source.graph)}
    for kind, graph in graphs.items():
        fit = fit_trust(graph, evidence)
        _save(Graph(graph.input, (), fit.branch), builtin.FITS / f"{kind}.npz")
        record = {"thresholds": asdict(fit.thresholds), "temperature": fit.temperature}
        (builtin.FITS / f"{kind}.json").write_text(json.dumps(record, indent=1) + "\n")


def _save(graph: Graph, path: Path) -> None:
    with np.load(io.BytesIO(graph_to_bytes(graph))) as arrays:
        np.savez_compressed(path, **arrays)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    mango = open_photos(sys.argv[1])
    if "--fits" not in sys.argv:
        remake(mango)
    refit(mango)
