"""Arguments that take one path or several."""

import os
from collections.abc import Sequence
from pathlib import Path

StrPath = str | os.PathLike[str]


def path_list(given: StrPath | Sequence[StrPath]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else [Path(each) for each in given]
