"""From a model's file to a graph or a teacher, with its preprocessing. __init__.pyi lists the names."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
