from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import edgeleaf
from edgeleaf.cli.output import JsonFlag, print_json, print_text
from edgeleaf.cli.wide import print_wide
from edgeleaf.training.recipes import SCHEDULES
from edgeleaf_export.execution.optimizers import OPTIMIZERS


def _steer(text: str, metavar: str | None = None, *flags: str) -> Any:
    return Option(*flags, help=text, metavar=metavar, rich_help_panel="In place of the recipe's choice")


def _shape(text: str, metavar: str | None = None, *flags: str) -> Any:
    return Option(*flags, help=text, metavar=metavar, rich_help_panel="The model's shape")


def _number(text: str) -> int | str:
    """Anything else is left for the command to refuse."""
    return int(text) if text.strip().isdecimal() and len(text) < 10 else text


def train(
    model: Annotated[str, Option(help="A name that edgeleaf models lists.", metavar="NAME")],
    data: Annotated[Path, Option(help="A folder or zip with one folder per class.", metavar="PHOTOS")],
    out: Annotated[Path | None, Option(help="The .keras file to write.", show_default="NAME.keras")] = None,
    fine_tune: Annotated[bool, Option("--fine-tune", help="After the head, train the last blocks.")] = False,
    blocks: Annotated[
        str | None, Option(help="How many blocks to fine-tune.", metavar="N|all", show_default="2")
    ] = None,
    recipe: Annotated[str, Option(help="Minutes, or hours as published.", metavar="quick|paper")] = "quick",
    per_crop: Annotated[
        bool, Option("--per-crop", help="One model for each crop folder in PHOTOS. --out is then a folder.")
    ] = False,
    seed: Annotated[int, Option(help="The same seed gives the same model.", metavar="N")] = 0,
    augment: Annotated[bool | None, _steer("Alter the training photos.")] = None,
    class_weights: Annotated[bool | None, _steer("Weigh rare classes up.")] = None,
    optimizer: Annotated[str | None, _steer(f"One of {', '.join(OPTIMIZERS)}.", "NAME")] = None,
    schedule: Annotated[str | None, _steer(f"One of {', '.join(SCHEDULES)}.", "NAME")] = None,
    learning_rate: Annotated[float | None, _steer("The highest rate.", "RATE")] = None,
    epochs: Annotated[int | None, _steer("The most passes over the photos.", "N")] = None,
    batch: Annotated[int | None, _steer("Photos in a step.", "N")] = None,
    patience: Annotated[int | None, _steer("Stop after this many epochs with no gain.", "N")] = None,
    activation: Annotated[str | None, _shape("densenet201plus: swish, relu or prelu.", "NAME")] = None,
    only: Annotated[str | None, _shape("densenet201plus: keep only attention or transition.", "PART")] = None,
    widths: Annotated[str | None, _shape("plantcity-cnn: each block's filters.", "N,N,...")] = None,
    units: Annotated[int | None, _shape("plantcity-cnn: the dense layer's width.", "N")] = None,
    flatten: Annotated[bool, _shape("plantcity-cnn: flatten instead of pooling.", None, "--flatten")] = False,
    stride: Annotated[int | None, _shape("plantcity-cnn: of the first convolution.", "1|2")] = None,
    dropout: Annotated[float | None, _shape("Both PlantCity models: the share dropped.", "SHARE")] = None,
    json: JsonFlag = False,
) -> None:
    """Train a classifier. Run the same command again to resume one that was stopped."""
    options: dict[str, Any] = {
        "per_crop": per_crop,
        "fine_tune": fine_tune,
        "blocks": None if blocks is None else _number(blocks),
        "recipe": recipe,
        "seed": seed,
        "augment": augment,
        "class_weights": class_weights,
        "optimizer": optimizer,
        "schedule": schedule,
        "learning_rate": learning_rate,
        "epochs": epochs,
        "batch": batch,
        "patience": patience,
        "activation": activation,
        "only": only,
        "widths": None if widths is None else [_number(width) for width in widths.split(",")],
        "units": units,
        "flatten": flatten or None,
        "stride": stride,
        "dropout": dropout,
    }
    result: Any = edgeleaf.train(model, data, out, **options)
    if json:
        print_json(asdict(result))
        return
    trained = list(result.models.values()) if per_crop else [result]
    print_wide(
        ["Model", "Classes", "Train photos", "Val photos", "Val accuracy"],
        [
            [
                *map(str, (each.path, len(each.labels), each.train_photos, each.val_photos)),
                f"{each.val_accuracy:.1f}%",
            ]
            for each in trained
        ],
    )
    if per_crop:
        print_text(f"Mean val accuracy: {sum(each.val_accuracy for each in trained) / len(trained):.1f}%")
        if result.skipped:
            print_text(f"Skipped, with only one class: {', '.join(result.skipped)}")
    print_text(f"Licence: {trained[0].licence}")
    print_text(f"Loss and accuracy curves: {', '.join(str(each.curves) for each in trained)}")
