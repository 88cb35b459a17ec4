"""What a model adds to its backbone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from edgeleaf.models.variant import Variant

# A quick start knows a layer's part by the end of its name.
GATE = ".gate"  # feeds a sigmoid, so at zero it treats everything alike
MIX = ".mix"  # keeps its width, so it can begin as the identity
READER = (
    ".read"  # the first linear layer after which all is pooling, batch norm, dense layers and activations
)


@dataclass(frozen=True)
class Head:
    # What it reads from the backbone. These tensors have no weights of the head's, so they can be cached.
    taps: Callable[[Any], list[Any]] = lambda backbone: [backbone.output]
    # From the taps to the vector that the classifier reads.
    top: Callable[[list[Any], Variant], Any] = lambda taps, _: taps[0]
