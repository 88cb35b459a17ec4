from dataclasses import asdict
from pathlib import Path
from typing import Any

from edgeleaf.cli.options import OWN_MODEL, argument, option, takes
from edgeleaf.cli.output import print_json, print_table, print_text
from edgeleaf.reports.tables import UNKNOWN, from_columns


@takes(
    argument("model", str, "A model or a package.", "MODEL|PACKAGE"),
    argument("photo", Path, "One photo."),
    option("method", str, "LIME needs no gradients.", "gradcam++|lime", show_default="gradcam++ if possible"),
    option("label", str, "The class to explain.", "NAME", flag="--class", show_default="the predicted class"),
    option("samples", int, "How many perturbed copies of the photo LIME runs.", "N", 600),
    option("seed", int, "The same seed gives the same LIME map.", "N", 0),
    option("data", Path, "Labelled photos, to train a backbone's head or detect preprocessing.", "PHOTOS"),
    option("out", Path, "The picture to write.", "FILE.png", show_default="in explanations/"),
    *OWN_MODEL,
)
def explain(json: bool, **options: Any) -> None:
    """Show which parts of a photo drive a prediction. A package is shown beside its reference."""
    from edgeleaf.commands.explain import METHODS, explain

    result = explain(**options)
    if json:
        print_json(asdict(result, dict_factory=lambda items: {k: v for k, v in items if k != "heat"}))
        return
    disputed = any(side.answer != result.label for side in result.sides)
    columns = {
        side.role.title(): {
            "Runs as": side.runs_as,
            "Answer": side.answer,
            "Confidence": f"{side.confidence:.1%}",
            "Unsure": side.reason or UNKNOWN,
            f"Probability of {result.label}": f"{side.probability:.1%}" if disputed else UNKNOWN,
            "Heat map's peak": "{:.0%} across, {:.0%} down".format(*side.peak) if side.peak else UNKNOWN,
        }
        for side in result.sides
    }
    print_table(*from_columns(columns), names=1)
    moved = [] if result.moved is None else [f"{result.moved:.0f}% of the attention moved."]
    print_text(
        "", *moved, *result.notes, f"Wrote {result.path}: {METHODS[result.method]} for {result.label}."
    )
