"""A model's recipe and shape, as the user's options change them."""

from dataclasses import dataclass, replace
from typing import Any

from edgeleaf.models.design import ALL, FINE_TUNE, LAST_BLOCKS, Recipe, Stage, Variant
from edgeleaf.models.names import ENTRIES
from edgeleaf.models.network import BASELINE, DESIGNS
from edgeleaf.training.checks import SHAPING, STEERING, checked_options
from edgeleaf_export.data import FIELD_EFFECTS, TURNS
from edgeleaf_export.execution.optimizers import OPTIMIZERS

PLAIN_HEAD = Stage(0, 30, 32, 1e-3, patience=5)  # for those who ask for gradient descent on a plain head


@dataclass(frozen=True)
class Plan:
    name: str
    recipe: Recipe
    variant: Variant
    seed: int


def make_plan(name: str, **options: Any) -> Plan:
    given, design = checked_options(name, options), DESIGNS.get(name, BASELINE)
    paper = given.get("recipe") == "paper"
    recipe = design.paper if paper else design.quick
    if given.get("fine_tune") or "blocks" in given:
        recipe = _fine_tuned(recipe, given.get("blocks"))
    recipe = _steered(recipe, given)
    if "augment" in given:
        recipe = replace(recipe, augmentation=(recipe.augmentation or TURNS) if given["augment"] else None)
    recipe = replace(recipe, balanced=given.get("class_weights", recipe.balanced))
    shape = {option: given[option] for option in SHAPING if option in given}
    if paper and "stride" in ENTRIES[name].options:
        shape.setdefault("stride", 1)
    return Plan(name, recipe, Variant(**shape), given.get("seed", 0))


def _fine_tuned(recipe: Recipe, blocks: int | str | None) -> Recipe:
    stages = list(recipe.stages)
    if not (stages and stages[-1].blocks):
        stage = FINE_TUNE if recipe.quick else stages[-1]
        rate = min(each.learning_rate for each in (*stages[-1:], FINE_TUNE))
        stages.append(replace(stage, blocks=1, learning_rate=rate))
    usual = max(stages[-1].blocks, LAST_BLOCKS)
    stages[-1] = replace(stages[-1], blocks=ALL if blocks == "all" else int(blocks or usual))
    augmentation = recipe.augmentation or (FIELD_EFFECTS if recipe.quick else None)
    return replace(recipe, stages=tuple(stages), augmentation=augmentation)


def _steered(recipe: Recipe, given: dict[str, Any]) -> Recipe:
    changes = {option: given[option] for option in STEERING if option in given}
    if not changes and "optimizer" not in given:
        return recipe
    if not recipe.stages:
        recipe = replace(recipe, stages=(PLAIN_HEAD,), solve=False)
    name = given.get("optimizer", "adam")
    *earlier, last = (
        replace(stage, optimizer=name, learning_rate=stage.learning_rate * OPTIMIZERS[name].lr_scale)
        for stage in recipe.stages
    )
    if "epochs" in changes:
        changes["most_photos"] = None
    return replace(recipe, stages=(*earlier, replace(last, **changes)))
