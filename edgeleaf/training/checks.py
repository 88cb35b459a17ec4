"""Refuse options and photos that cannot be trained with, without waiting for Keras to load."""

from dataclasses import fields
from typing import Any

from edgeleaf.models.design import ALL, Variant
from edgeleaf.models.names import DADENSENET, ENTRIES, TEACHER, entry_named
from edgeleaf.photos import PhotoSet
from edgeleaf_export.execution.optimizers import OPTIMIZERS, SCHEDULES
from edgeleaf_export.wording import some
from edgeleaf_runtime.errors import InputError

GENERAL = ("recipe", "seed", "fine_tune", "blocks", "augment", "class_weights", "optimizer")
STEERING = ("epochs", "batch", "learning_rate", "schedule", "patience")  # these replace the last stage's
SHAPING = tuple(field.name for field in fields(Variant))
OPTIONS = (*GENERAL, *STEERING, *SHAPING)
MAX_WIDTH, MAX_BLOCKS = 2048, 6
RANGES = {
    "seed": (0, 2**31 - 1),
    "epochs": (1, 10_000),
    "batch": (2, 1024),
    "learning_rate": (1e-9, 10.0),
    "patience": (1, 10_000),
    "units": (1, MAX_WIDTH),
    "dropout": (0.0, 0.9),
}
CHOICES: dict[str, tuple[object, ...]] = {
    "recipe": ("quick", "paper"),
    "optimizer": tuple(OPTIMIZERS),
    "schedule": SCHEDULES,
    "activation": ("swish", "relu", "prelu"),
    "only": ("attention", "transition"),
    "stride": (1, 2),
}


def check_trainable(photos: PhotoSet) -> None:
    untrained = sorted(set(photos.classes) - {photo.label for photo in photos.train})
    if untrained or not photos.val:
        lack = f"no training photo of {some(untrained)}" if untrained else "no validation photo"
        raise InputError(f"There is {lack}. Add photos: each class needs a few dozen to train well.")


def checked_options(name: str, options: dict[str, Any]) -> dict[str, Any]:
    """Those that were given. An option that is None is left to the recipe."""
    given = {option: value for option, value in options.items() if value is not None}
    entry = entry_named(name)
    for option, value in given.items():
        flag = option.replace("_", "-")
        if option not in OPTIONS:
            raise InputError(f"train has no option {option}. It takes {', '.join(OPTIONS)}.")
        if option in SHAPING and option not in entry.options:
            takers = " and ".join(other for other, each in ENTRIES.items() if option in each.options)
            raise InputError(f"--{flag} is an option of {takers}, not of {name}. Leave it out.")
        if name == DADENSENET and option not in ("recipe", "seed") and value is not False:
            raise InputError(f"{name} searches for its own settings. Leave out --{flag}.")
        if option in RANGES:
            _check_range(flag, value, *RANGES[option])
        if option in CHOICES and value not in CHOICES[option]:
            choices = ", ".join(map(str, CHOICES[option]))
            raise InputError(f"--{flag} cannot be {value!r}. Choose one of {choices}.")
    if "widths" in given:
        given["widths"] = tuple(given["widths"])
        if not 1 <= len(given["widths"]) <= MAX_BLOCKS:
            raise InputError(f"--widths takes 1 to {MAX_BLOCKS} numbers, such as 32,64,128,256.")
        for width in given["widths"]:
            _check_range("widths", width, 1, MAX_WIDTH)
    if entry.paper == TEACHER and (
        given.get("fine_tune") or "blocks" in given or given.get("recipe") == "paper"
    ):
        raise InputError(f"{name} stays frozen. Leave out --fine-tune, --blocks and --recipe.")
    if "blocks" in given and not entry.weights:
        raise InputError(f"{name} has no backbone, so all of it trains. Leave out --blocks.")
    if given.get("blocks", "all") not in ("all", *range(1, ALL)):
        raise InputError(f"--blocks cannot be {given['blocks']!r}. Give a number from 1, or all.")
    return given


def _check_range(flag: str, value: object, least: float, most: float) -> None:
    """Whole bounds ask for a whole number."""
    whole = isinstance(least, int)
    if not (isinstance(value, int | float) and least <= value <= most) or (
        whole and isinstance(value, float)
    ):
        kind = "a whole number" if whole else "a number"
        raise InputError(f"--{flag} cannot be {value!r}. Give {kind} from {least:,} to {most:,}.")
