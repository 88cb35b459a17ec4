from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import edgeleaf
from edgeleaf.cli.options import DATA, REQUIRED, option, switch, takes
from edgeleaf.cli.output import print_json, print_table, print_text
from edgeleaf_export.execution.optimizers import OPTIMIZERS, SCHEDULES

_steer = partial(option, rich_help_panel="In place of the recipe's choice")
_shape = partial(option, rich_help_panel="The model's shape")


def _number(text: str) -> int | str:
    """Anything else is left for the command to refuse."""
    return int(text) if text.strip().isdecimal() and len(text) < 10 else text


def _numbers(text: str) -> list[int | str]:
    return list(map(_number, text.split(",")))


@takes(
    option("model", str, "A name that edgeleaf models lists.", "NAME", REQUIRED),
    DATA(REQUIRED),
    option("out", Path, "The .keras file to write.", show_default="NAME.keras"),
    switch("fine_tune", "After the head, train the last blocks."),
    option("blocks", str, "How many blocks to fine-tune.", "N|all", show_default="2", parser=_number),
    option("recipe", str, "Minutes, or hours as published.", "quick|paper", "quick"),
    switch("per_crop", "One model for each crop folder in PHOTOS. --out is then a folder."),
    option("seed", int, "The same seed gives the same model.", "N", 0),
    _steer("augment", bool, "Alter the training photos."),
    _steer("class_weights", bool, "Weigh rare classes up."),
    _steer("optimizer", str, f"One of {', '.join(OPTIMIZERS)}.", "NAME"),
    _steer("schedule", str, f"One of {', '.join(SCHEDULES)}.", "NAME"),
    _steer("learning_rate", float, "The highest rate.", "RATE"),
    _steer("epochs", int, "The most passes over the photos.", "N"),
    _steer("batch", int, "Photos in a step.", "N"),
    _steer("patience", int, "Stop after this many epochs with no gain.", "N"),
    _shape("activation", str, "densenet201plus: swish, relu or prelu.", "NAME"),
    _shape("only", str, "densenet201plus: keep only attention or transition.", "PART"),
    _shape("widths", str, "plantcity-cnn: each block's filters.", "N,N,...", parser=_numbers),
    _shape("units", int, "plantcity-cnn: the dense layer's width.", "N"),
    _shape("flatten", bool, "plantcity-cnn: flatten instead of pooling.", flag="--flatten"),
    _shape("stride", int, "plantcity-cnn: of the first convolution.", "1|2"),
    _shape("dropout", float, "Both PlantCity models: the share dropped.", "SHARE"),
)
def train(json: bool, **options: Any) -> None:
    """Train a classifier. Run the same command again to resume one that was stopped."""
    result, per_crop = edgeleaf.train(**options), options["per_crop"]
    if json:
        print_json(asdict(result))
        return
    trained = list(result.models.values()) if per_crop else [result]
    rows = [
        [
            *map(str, (each.path, len(each.labels), each.train_photos, each.val_photos)),
            f"{each.val_accuracy:.1f}%",
        ]
        for each in trained
    ]
    print_table(["Model", "Classes", "Train photos", "Val photos", "Val accuracy"], rows, names=1)
    if per_crop:
        print_text(f"Mean val accuracy: {sum(each.val_accuracy for each in trained) / len(trained):.1f}%")
        if result.skipped:
            print_text(f"Skipped, with only one class: {', '.join(result.skipped)}")
    print_text(f"Licence: {trained[0].licence}")
    print_text(f"Loss and accuracy curves: {', '.join(str(each.curves) for each in trained)}")
