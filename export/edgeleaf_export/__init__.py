"""The compiler: a source model and photos go in, and judged files come out. __init__.pyi lists its names."""

import lazy_loader

# TensorFlow takes seconds to import, and most commands never need it.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
