"""How each model trains: quickly, or as its paper did. Nothing here needs Keras."""

from dataclasses import dataclass, replace

ALL = 100  # more blocks than any backbone has
LAST_BLOCKS = 2
SCHEDULES = ("cosine", "plateau", "constant")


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
    augmentation: str | None = None  # a name in AUGMENTATIONS
    balanced: bool = False  # weigh the classes alike
    # Start from a solved classifier, and cache a few augmented copies.
    quick: bool = True
    solve: bool = True


# No patience: it gets worse than the solved head before it gets better.
FINE_TUNE = Stage(LAST_BLOCKS, 8, 16, 6e-4, most_photos=5120)
PLAIN_HEAD = Stage(0, 30, 32, 1e-3, patience=5)  # for those who ask for gradient descent on a plain head
QUICK = {
    "densenet201plus": Recipe((Stage(0, 8, 32, 3e-5, patience=3, most_photos=3072),), "turns"),
    "e-densenet201": Recipe((Stage(0, 8, 32, 2e-4, patience=3, most_photos=6144),), "turns"),
    "plantcity-densenet121": Recipe((replace(FINE_TUNE, blocks=1),), "plantcity", balanced=True),
    "plantcity-cnn": Recipe(
        (Stage(ALL, 30, 16, 2e-3, patience=8, most_photos=20_480),), "plantcity", balanced=True, solve=False
    ),
}


def _paper(*stages: Stage, augmentation: str | None = None, balanced: bool = False) -> Recipe:
    return Recipe(stages, augmentation, balanced, quick=False, solve=False)


BASELINE_PAPER = _paper(Stage(ALL, 50, 8, 1e-5, "constant", 3), augmentation="densenet201plus")
PAPER = {
    "mdcn": _paper(Stage(0, 40, 5, 1e-5, "plateau", 5)),
    "densenet201plus": BASELINE_PAPER,
    "e-densenet201": _paper(
        Stage(0, 100, 32, 1e-3, "constant", by_accuracy=True), augmentation="e-densenet201"
    ),
    "plantcity-densenet121": _paper(
        Stage(0, 10, 32, 1e-3, "plateau", 5),
        Stage(LAST_BLOCKS, 30, 32, 1e-4, "plateau", 5),
        augmentation="plantcity",
        balanced=True,
    ),
    "plantcity-cnn": _paper(Stage(ALL, 50, 32, 1e-3, "plateau", 10), augmentation="plantcity", balanced=True),
}
