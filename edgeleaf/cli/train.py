from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

import edgeleaf
from edgeleaf.cli.output import JsonFlag, print_json, print_table, print_text
from edgeleaf.models.names import NAMES


def train(
    model: Annotated[str, Option(help=f"One of {', '.join(NAMES)}.", metavar="NAME")],
    data: Annotated[Path, Option(help="A folder or zip with one folder per class.", metavar="PHOTOS")],
    out: Annotated[Path | None, Option(help="The .keras file to write.", show_default="NAME.keras")] = None,
    json: JsonFlag = False,
) -> None:
    """Train a classifier on a frozen, pretrained backbone."""
    result = edgeleaf.train(model, data, out)
    if json:
        print_json(asdict(result))
        return
    counts = (len(result.labels), result.train_photos, result.val_photos)
    print_table(
        ["Model", "Classes", "Train photos", "Val photos", "Val accuracy"],
        [[str(result.path), *map(str, counts), f"{result.val_accuracy:.1f}%"]],
    )
    print_text(f"Licence: {result.licence}")
