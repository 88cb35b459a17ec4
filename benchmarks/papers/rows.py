"""What is trained, and what each paper reports."""

import os
from dataclasses import dataclass
from pathlib import Path

LEAK_FREE, RANDOM = "leak-free", "random"


@dataclass(frozen=True)
class Row:
    model: str
    photos: str
    paper: str  # its figure
    test_share: float | None  # of the paper's random split. None: the set's authors made its splits
    metric: str = "accuracy"
    fine_tune: bool = False
    timed_twice: bool = False  # from an empty cache, then from the one that this filled
    prune: str = "auto"

    @property
    def name(self) -> str:
        return f"{self.model}{'-fine-tuned' * self.fine_tune}-{self.photos}"

    @property
    def data(self) -> Path:
        return Path(os.environ["EDGELEAF_TEST_DATA"]) / self.photos

    @property
    def splits(self) -> tuple[str, ...]:
        return (LEAK_FREE, RANDOM) if self.test_share else (LEAK_FREE,)


ROWS = {
    row.name: row
    for row in (
        Row("mdcn", "mango", "99.56", 0.2, timed_twice=True),
        Row("mdcn", "beans", "", None, fine_tune=True, prune="off"),
        Row("densenet201plus", "banana", "90.12", 0.2),
        Row("densenet201plus", "blackgram", "99.50", 0.2),
        Row("densenet201plus", "blackgram", "99.50", 0.2, fine_tune=True),
        Row("e-densenet201", "tea", "97.5", 0.1, "recall"),
        Row("plantcity-densenet121", "beans", "95.81 on PlantCity", None, prune="off"),
        Row("plantcity-cnn", "beans", "", None),
        Row("a-dadensenet", "mango", "90.69 on soursop", 0.2, prune="off"),
    )
}
