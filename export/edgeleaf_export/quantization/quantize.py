"""From a float graph to an int8 one."""

from collections.abc import Collection
from dataclasses import replace

from edgeleaf_export.graph import BOUNDS, Array, Graph, Layer, Quant
from edgeleaf_export.lockstep import fit_in_lockstep, refitted, with_mean_of
from edgeleaf_export.passes.gates import telling_range
from edgeleaf_export.quantization.ranges import SIGMOID_GRID, choose_grids
from edgeleaf_export.quantization.weights import quantize_weights

CAUTION = 12.0  # int8 errors are far smaller than pruning's, so more of what a refit sees is noise


def quantize(graph: Graph, photos: Array, headroom: float = 1.0, keep_float: Collection[str] = ()) -> Graph:
    """`graph` should be equalized. `headroom` widens every range, for photos unlike those to come.

    The last layer stays in float: it is tiny, and close logits must not tie.
    """
    grids = choose_grids(graph, photos, headroom)
    skipped = {*keep_float, graph.output.name}
    marked = graph.with_layers(
        replace(layer, quant=grids[layer.name], int8=layer.name not in skipped and _has_kernel(layer, grids))
        for layer in graph.layers
    )

    # A rounded gate scales its channels wrongly, which the next layers can undo. Other errors are noise.
    gated = any(layer.op == "mul" for layer in graph.layers)

    def fit(layer: Layer, windows: Array, wanted: Array) -> Layer:
        if gated and layer.combines and layer.weight.all():  # zeroed weights stay so
            layer = refitted(wanted, layer, windows, CAUTION)
        if not layer.int8:
            return layer
        rounded = quantize_weights(layer, windows, grids[layer.inputs[0]])
        within = BOUNDS[layer.activation] if layer.activation else telling_range(marked, layer)
        return with_mean_of(wanted, rounded, windows, within)

    return fit_in_lockstep(marked, graph, photos, fit)


def _has_kernel(layer: Layer, grids: dict[str, Quant]) -> bool:
    """Whether XNNPACK runs it in int8. A float island there is faster than one of LiteRT's own kernels."""
    # It refuses a whole model if one op's ratio of scales is beyond what its kernel can express.
    ratios = [grids[name].scale / grids[layer.name].scale for name in layer.inputs]
    match layer.facts.quantization:
        case "weights":
            return ratios[0] * float(abs(layer.weight).max()) / 63 < 255
        case "product":
            return 2**-15 < ratios[0] * grids[layer.inputs[1]].scale < 255
        case "rescale" | "copy" | "blend":
            return all(2**-7 < ratio < 255 for ratio in ratios)
        case "fixed":
            return grids[layer.name] == SIGMOID_GRID
        case "float":
            return False
