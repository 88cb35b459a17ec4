"""The graph that every pass works on, and the table of its ops."""

from edgeleaf_export.ir.graph import BOUNDS, FEATURES, INPUT, NO_PADS, Graph, Layer, QuantParams, affine
from edgeleaf_export.ir.ops import Array, Shape, same_pads

__all__ = ["BOUNDS", "FEATURES", "INPUT", "NO_PADS", "Array", "Graph", "Layer", "QuantParams", "Shape"]
__all__ += ["affine", "same_pads"]
