"""Take leaf-disease classifiers from the GPU to the field. Each command is a function of the same name."""

import importlib
import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from edgeleaf.commands.android import android
    from edgeleaf.commands.bench import bench
    from edgeleaf.commands.evaluate import evaluate
    from edgeleaf.commands.explain import explain
    from edgeleaf.commands.export import export
    from edgeleaf.commands.inspect import inspect
    from edgeleaf.commands.models import models
    from edgeleaf.commands.predict import predict
    from edgeleaf.commands.train import train

__all__ = ["android", "bench", "evaluate", "explain", "export", "inspect", "models", "predict", "train"]


class _Commands(ModuleType):
    def __getattr__(self, name: str) -> Any:
        # Loaded on first use: TensorFlow takes seconds to import, and most commands never need it.
        if name in __all__:
            return getattr(importlib.import_module(f"edgeleaf.commands.{name}"), name)
        raise AttributeError(f"module 'edgeleaf' has no attribute {name!r}")

    def __setattr__(self, name: str, value: object) -> None:
        # Importing the folder bench/ or models/ would otherwise hide the function of that name.
        if name not in __all__ or not isinstance(value, ModuleType):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Commands
