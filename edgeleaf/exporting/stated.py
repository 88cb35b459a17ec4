"""What a user says about how their own model wants its photos."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Stated:
    """None is left to be found."""

    size: tuple[int, int] | None = None
