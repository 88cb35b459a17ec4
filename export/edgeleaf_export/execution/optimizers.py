"""The optimizers and learning-rate schedules by name. Nothing here needs Keras."""

from dataclasses import dataclass
from typing import Any

SCHEDULES = ("cosine", "plateau", "constant")


@dataclass(frozen=True)
class Optimizer:
    kind: str  # its class in keras.optimizers
    options: dict[str, Any]
    lr_scale: float = 1  # its usual learning rate over Adam's


OPTIMIZERS = {
    "adam": Optimizer("Adam", {"beta_2": 0.99}),
    "adamw": Optimizer("AdamW", {"beta_2": 0.99, "weight_decay": 0.05}),
    "nadam": Optimizer("Nadam", {"beta_2": 0.99}),
    "rmsprop": Optimizer("RMSprop", {}),
    "sgd": Optimizer("SGD", {"momentum": 0.9}, 30),
    "adagrad": Optimizer("Adagrad", {"initial_accumulator_value": 1e-6}, 10),
    "adadelta": Optimizer("Adadelta", {}, 1000),
}
