"""When a piece of work must end."""

import math
import time
from dataclasses import dataclass, field, replace
from threading import Event


@dataclass(frozen=True)
class Deadline:
    """Those made from one another share an interruption, which leaves them no time."""

    seconds: float = math.inf  # that the whole job was given
    began: float = field(default_factory=time.monotonic)
    kept_back: float = 0.0
    interruption: Event = field(default_factory=Event)

    @property
    def left(self) -> float:
        if self.interruption.is_set():
            return 0.0
        return max(self.began + self.seconds - self.kept_back - time.monotonic(), 0.0)

    def less(self, seconds: float) -> Deadline:
        return replace(self, kept_back=self.kept_back + seconds)

    def share(self, share: float) -> Deadline:
        """Ends after this share of the time that is left."""
        return self.less((1 - share) * self.left) if math.isfinite(self.seconds) else self

    def __str__(self) -> str:
        """The whole job's time left."""
        left = replace(self, kept_back=0.0).left
        return f"at most {left / 60:.1f} minutes left" if math.isfinite(left) else "no time limit"
