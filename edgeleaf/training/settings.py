"""A user's options, checked and turned into a plan. Nothing here needs Keras."""

from dataclasses import dataclass, fields, replace
from typing import Any

from edgeleaf.models.names import ENTRIES, HANDMADE, entry_named
from edgeleaf.models.variant import Variant, check_choice, check_range
from edgeleaf.photos import PhotoSet
from edgeleaf.training import recipes
from edgeleaf.training.recipes import ALL, SCHEDULES, Recipe
from edgeleaf_export.execution.optimizers import OPTIMIZERS
from edgeleaf_export.wording import some
from edgeleaf_runtime.errors import InputError

RECIPES = ("quick", "paper")
STEERING = ("epochs", "batch", "learning_rate", "schedule", "patience")  # these replace the last stage's
SHAPING = tuple(field.name for field in fields(Variant))
OPTIONS = (
    "recipe",
    "seed",
    "fine_tune",
    "blocks",
    "augment",
    "class_weights",
    "optimizer",
    *STEERING,
    *SHAPING,
)
RANGES = {
    "seed": (0, 2**31 - 1),
    "epochs": (1, 10_000),
    "batch": (2, 1024),
    "learning_rate": (1e-9, 10.0),
    "patience": (1, 10_000),
}
CHOICES = {"recipe": RECIPES, "optimizer": tuple(OPTIMIZERS), "schedule": SCHEDULES}


@dataclass(frozen=True)
class Plan:
    name: str
    recipe: Recipe
    variant: Variant
    seed: int


def make_plan(name: str, **options: Any) -> Plan:
    """An option that is None is left to the recipe."""
    given = {option: value for option, value in options.items() if value is not None}
    _check(name, given)
    paper = given.get("recipe") == "paper"
    recipe = recipes.PAPER.get(name, recipes.BASELINE_PAPER) if paper else recipes.QUICK.get(name, Recipe())
    if given.get("fine_tune") or "blocks" in given:
        recipe = _fine_tuned(recipe, given.get("blocks"))
    recipe = _steered(recipe, given)
    if "augment" in given:
        recipe = replace(recipe, augmentation=(recipe.augmentation or "turns") if given["augment"] else None)
    recipe = replace(recipe, balanced=given.get("class_weights", recipe.balanced))
    shape = {option: given[option] for option in SHAPING if option in given}
    if "widths" in shape:
        shape["widths"] = tuple(shape["widths"])
    if paper and "stride" in ENTRIES[name].options:
        shape.setdefault("stride", 1)
    return Plan(name, recipe, Variant(**shape), given.get("seed", 0))


def check_trainable(photos: PhotoSet) -> None:
    untrained = sorted(set(photos.classes) - {photo.label for photo in photos.train})
    if untrained or not photos.val:
        lack = f"no training photo of {some(untrained)}" if untrained else "no validation photo"
        raise InputError(f"There is {lack}. Add photos: each class needs a few dozen to train well.")


def _check(name: str, given: dict[str, Any]) -> None:
    entry = entry_named(name)
    for option, value in given.items():
        flag = option.replace("_", "-")
        if option not in OPTIONS:
            raise InputError(f"train has no option {option}. It takes {', '.join(OPTIONS)}.")
        if option in SHAPING and option not in entry.options:
            takers = " and ".join(other for other, each in ENTRIES.items() if option in each.options)
            raise InputError(f"--{flag} is an option of {takers}, not of {name}. Leave it out.")
        if name == HANDMADE and option not in ("recipe", "seed") and value is not False:
            raise InputError(f"{name} searches for its own settings. Leave out --{flag}.")
        if option in RANGES:
            check_range(flag, value, *RANGES[option])
        if option in CHOICES:
            check_choice(flag, value, CHOICES[option])
    if "blocks" in given and not entry.weights:
        raise InputError(f"{name} has no backbone, so all of it trains. Leave out --blocks.")
    if given.get("blocks", "all") not in ("all", *range(1, ALL)):
        raise InputError(f"--blocks cannot be {given['blocks']!r}. Give a number from 1, or all.")


def _fine_tuned(recipe: Recipe, blocks: int | str | None) -> Recipe:
    stages = list(recipe.stages)
    if not (stages and stages[-1].blocks):
        stage = recipes.FINE_TUNE if recipe.quick else stages[-1]
        rate = min(each.learning_rate for each in (*stages[-1:], recipes.FINE_TUNE))
        stages.append(replace(stage, blocks=1, learning_rate=rate))
    usual = max(stages[-1].blocks, recipes.LAST_BLOCKS)
    stages[-1] = replace(stages[-1], blocks=ALL if blocks == "all" else int(blocks or usual))
    augmentation = recipe.augmentation or ("field" if recipe.quick else None)
    return replace(recipe, stages=tuple(stages), augmentation=augmentation)


def _steered(recipe: Recipe, given: dict[str, Any]) -> Recipe:
    changes = {option: given[option] for option in STEERING if option in given}
    if not changes and "optimizer" not in given:
        return recipe
    if not recipe.stages:
        recipe = replace(recipe, stages=(recipes.PLAIN_HEAD,), solve=False)
    name = given.get("optimizer", "adam")
    *earlier, last = (
        replace(stage, optimizer=name, learning_rate=stage.learning_rate * OPTIMIZERS[name].lr_scale)
        for stage in recipe.stages
    )
    if "epochs" in changes:
        changes["most_photos"] = None
    return replace(recipe, stages=(*earlier, replace(last, **changes)))
