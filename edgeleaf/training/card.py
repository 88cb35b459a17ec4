"""What a newly trained model says of itself."""

from typing import Any

from edgeleaf.models.catalogue import MODELS
from edgeleaf.models.names import BUILT_IN, DADENSENET, ENTRIES
from edgeleaf.models.trained import Card
from edgeleaf.photos import PhotoSet
from edgeleaf.photos.fingerprints import FINGERPRINTS, train_fingerprints
from edgeleaf.training.history import Check
from edgeleaf.training.plan import Plan
from edgeleaf_runtime.manifest import Resize


def card_of(
    plan: Plan, photos: PhotoSet, size: Resize, history: list[Check], per_epoch: float, **settings: Any
) -> Card:
    """`per_epoch` is in seconds. `settings` join the provenance."""
    source, named = MODELS[plan.name], ENTRIES[plan.name]
    kept = [check for check in history if check.kept][-1]
    provenance = {
        "backbone": source.repository,
        FINGERPRINTS: train_fingerprints(photos),
        "train_photos": len(photos.train),
        "val_photos": len(photos.val),
        "val_accuracy": kept.val_accuracy,
        "val_loss": kept.val_loss,
        "seconds_per_epoch": round(per_epoch, 3),
        "seed": plan.seed,
    }
    licence = "Under the terms of its training photos."
    if source.repository:
        trained = "Head and fine-tuning" if any(stage.blocks for stage in plan.recipe.stages) else "Head"
        trained = "The rest" if plan.name == DADENSENET else trained
        licence = f"Backbone: {source.licence} ({source.repository}). {trained}: {licence.lower()}"
    plain = plan.name == BUILT_IN or named.paper == "baseline"
    architecture = source.architecture if plain else named.architecture
    return Card(plan.name, architecture, photos.classes, size, licence, provenance | settings)
