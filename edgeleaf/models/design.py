"""The terms in which a model is described: its head, the options on its shape, and its recipes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from edgeleaf_export.data import Warp

ALL = 100  # more blocks than any backbone has
LAST_BLOCKS = 2

# A quick start knows a layer's part by the end of its name.
GATE = ".gate"  # feeds a sigmoid, so at zero it treats everything alike
MIX = ".mix"  # keeps its width, so it can begin as the identity
# The first linear layer after which all is pooling, batch norm, dense layers and activations.
READER = ".read"


@dataclass(frozen=True)
class Variant:
    """The choices that the papers leave in a model's shape."""

    activation: str = "swish"
    only: str | None = None  # the one added part to keep
    widths: tuple[int, ...] = (32, 64, 128, 256)
    units: int = 256
    dropout: float = 0.2
    flatten: bool = False
    stride: int = 2  # of the first convolution


@dataclass(frozen=True)
class Stage:
    """One run of gradient descent."""

    blocks: int  # of the backbone that train beside the head
    epochs: int
    batch: int
    learning_rate: float
    schedule: str = "cosine"
    patience: int | None = None  # epochs without a better validation score before it stops
    most_photos: int | None = None  # bounds the work, however large the set
    optimizer: str = "adam"
    by_accuracy: bool = False  # the best weights are otherwise those of least validation loss

    @property
    def title(self) -> str:
        return "fine-tuning" if self.blocks else "head"


@dataclass(frozen=True)
class Recipe:
    stages: tuple[Stage, ...] = ()
    augmentation: str | Warp | None = None  # a kind of View
    balanced: bool = False  # weigh the classes alike
    # Start from a solved classifier, and cache a few augmented copies.
    quick: bool = True
    solve: bool = True


# No patience: it gets worse than the solved head before it gets better.
FINE_TUNE = Stage(LAST_BLOCKS, 8, 16, 6e-4, most_photos=5120)


def published(*stages: Stage, augmentation: Warp | None = None, balanced: bool = False) -> Recipe:
    return Recipe(stages, augmentation, balanced, quick=False, solve=False)


@dataclass(frozen=True)
class Design:
    """What a model adds to its backbone, and how it trains. The defaults are a solved softmax."""

    paper: Recipe
    quick: Recipe = Recipe()
    # What it reads from the backbone. These tensors have no weights of the head's, so they can be cached.
    taps: Callable[[Any], list[Any]] = lambda backbone: [backbone.output]
    # From the taps to the vector that the classifier reads.
    top: Callable[[list[Any], Variant], Any] = lambda taps, _: taps[0]
