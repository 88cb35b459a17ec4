"""From a float graph to an int8 one."""

from collections.abc import Collection
from dataclasses import replace

from edgeleaf_export.data.data_set import DataSet
from edgeleaf_export.execution.reconstruction import affordable, reconstruct_layers, refitted, with_mean_of
from edgeleaf_export.ir import BOUNDS, Array, Graph, Layer, QuantParams
from edgeleaf_export.passes.gated_activations import saturation_range
from edgeleaf_export.passes.int8_kernels import suit_int8_kernels
from edgeleaf_export.quantization.equalization import equalize
from edgeleaf_export.quantization.ranges import SIGMOID_PARAMETERS, choose_parameters
from edgeleaf_export.quantization.weights import quantize_weights

RIDGE_PENALTY = 12.0  # int8 errors are far smaller than pruning's, so more of what a refit sees is noise
CALIBRATION, FEWEST = 192, 64  # photos: fewer where tensors are large, but each gives a vector one sample


def ready_for_int8(graph: Graph, data: DataSet) -> tuple[Graph, Array]:
    """The graph, equalized, and the photos to calibrate it on."""
    photos = data.calibration(graph.input, CALIBRATION if data.labelled else len(data.train))
    photos = photos[: max(len(affordable(graph, photos)), FEWEST)]
    return equalize(suit_int8_kernels(graph), photos), photos


def quantize(graph: Graph, photos: Array, headroom: float = 1.0, keep_float: Collection[str] = ()) -> Graph:
    """`graph` should be equalized. `headroom` widens every range, for photos unlike those to come.

    The last layer stays in float: it is tiny, and close logits must not tie.
    """
    parameters = choose_parameters(graph, photos, headroom)
    skipped = {*keep_float, graph.output.name}
    marked = graph.with_layers(
        replace(
            layer,
            quant=parameters[layer.name],
            int8=layer.name not in skipped and _has_kernel(layer, parameters),
        )
        for layer in graph.layers
    )

    # A rounded gate scales its channels wrongly, which the next layers can undo. Other errors are noise.
    gated = any(layer.op == "mul" for layer in graph.layers)

    def fit(layer: Layer, windows: Array, targets: Array) -> Layer:
        if gated and layer.combines and layer.weight.all():  # zeroed weights stay so
            layer = refitted(targets, layer, windows, RIDGE_PENALTY)
        if not layer.int8:
            return layer
        rounded = quantize_weights(layer, windows, parameters[layer.inputs[0]])
        within = BOUNDS[layer.activation] if layer.activation else saturation_range(marked, layer)
        return with_mean_of(targets, rounded, windows, within)

    return reconstruct_layers(marked, graph, photos, fit)


def _has_kernel(layer: Layer, parameters: dict[str, QuantParams]) -> bool:
    """Whether XNNPACK runs it in int8. A float island there is faster than one of LiteRT's own kernels."""
    # It refuses a whole model if one op's ratio of scales is beyond what its kernel can express.
    ratios = [parameters[name].scale / parameters[layer.name].scale for name in layer.inputs]
    match layer.facts.quantization:
        case "weights":
            return ratios[0] * float(abs(layer.weight).max()) / 63 < 255
        case "product":
            return 2**-15 < ratios[0] * parameters[layer.inputs[1]].scale < 255
        case "rescale" | "copy" | "blend":
            return all(2**-7 < ratio < 255 for ratio in ratios)
        case "fixed":
            return parameters[layer.name] == SIGMOID_PARAMETERS
        case "float":
            return False
