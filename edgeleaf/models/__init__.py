"""Plain Keras 3 models. Each takes 0-255 RGB and normalises it itself."""

import sys
from types import ModuleType
from typing import Any


class _Callable(ModuleType):
    """`edgeleaf.models` is both this package and the function behind the command of that name."""

    def __call__(self) -> Any:
        from edgeleaf.commands.models import models

        return models()


sys.modules[__name__].__class__ = _Callable
