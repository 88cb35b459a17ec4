"""The choices that the papers leave in a model's shape."""

from dataclasses import dataclass

from edgeleaf_runtime.errors import InputError

ACTIVATIONS = ("swish", "relu", "prelu")
PARTS = ("attention", "transition")
MAX_WIDTH, MAX_BLOCKS = 2048, 6


@dataclass(frozen=True)
class Variant:
    activation: str = ACTIVATIONS[0]
    only: str | None = None  # one of PARTS
    widths: tuple[int, ...] = (32, 64, 128, 256)
    units: int = 256
    dropout: float = 0.2
    flatten: bool = False
    stride: int = 2  # of the first convolution

    def __post_init__(self) -> None:
        check_choice("activation", self.activation, ACTIVATIONS)
        check_choice("only", self.only or PARTS[0], PARTS)
        check_choice("stride", self.stride, (1, 2))
        check_range("units", self.units, 1, MAX_WIDTH)
        check_range("dropout", self.dropout, 0.0, 0.9)
        if not 1 <= len(self.widths) <= MAX_BLOCKS:
            raise InputError(f"--widths takes 1 to {MAX_BLOCKS} numbers, such as 32,64,128,256.")
        for width in self.widths:
            check_range("widths", width, 1, MAX_WIDTH)


def check_choice(option: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise InputError(f"--{option} cannot be {value!r}. Choose one of {', '.join(map(str, choices))}.")


def check_range(option: str, value: object, least: float, most: float) -> None:
    """Whole bounds ask for a whole number."""
    whole = isinstance(least, int)
    if (
        not isinstance(value, int | float)
        or (whole and isinstance(value, float))
        or not least <= value <= most
    ):
        kind = "a whole number" if whole else "a number"
        raise InputError(f"--{option} cannot be {value!r}. Give {kind} from {least:,} to {most:,}.")
