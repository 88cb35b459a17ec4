"""A-DADensenet: a segmented leaf's deep and hand-made features, chosen by HZKHO, in a 1-D DenseNet."""

from typing import TYPE_CHECKING

from edgeleaf.photos import PhotoSet

if TYPE_CHECKING:
    from edgeleaf.models.trained import Trained
    from edgeleaf.training.history import Check


def train_dadensenet(photos: PhotoSet, seed: int = 0, paper: bool = False) -> "tuple[Trained, list[Check]]":
    """A model from a segmented photo and its measures to probabilities, and its curves."""
    from edgeleaf.models.papers.dadensenet.training import RECIPES, train  # the swarms alone need no Keras

    return train(photos, RECIPES["paper" if paper else "quick"], seed)
