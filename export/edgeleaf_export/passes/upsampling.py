"""Exact rewrites that do work before a nearest-neighbour upsample, where there are fewer pixels."""

from dataclasses import replace

from edgeleaf_export.ir import NO_PADS, Graph, Layer
from edgeleaf_export.passes.rewrite import Rule


def _tiles(layer: Layer) -> bool:
    return layer.facts.cost == "pool" and layer.kernel == layer.stride and layer.pads == NO_PADS


def _absorbs(source: Layer, pool: Layer) -> bool:
    """Whether each of the pool's windows sees copies of one pixel."""
    return source.op == "upsample" and not any(a % b for a, b in zip(source.factor, pool.kernel, strict=True))


def upsample_last(graph: Graph, layer: Layer) -> list[Layer] | str | None:
    if not layer.inputs or (up := graph[layer.inputs[0]]).op != "upsample":
        return None
    small = replace(layer, inputs=(*up.inputs, *layer.inputs[1:]))
    if layer.facts.pixels == "all":
        return [small]
    if layer.op == "upsample":
        return [replace(small, factor=(up.factor[0] * layer.factor[0], up.factor[1] * layer.factor[1]))]
    if _tiles(layer) and _absorbs(up, layer):
        factor = up.factor[0] // layer.kernel[0], up.factor[1] // layer.kernel[1]
        return up.inputs[0] if factor == (1, 1) else [replace(up, name=layer.name, factor=factor)]
    by_pixel = layer.facts.pixels == "same" or (layer.weighted and layer.pointwise)
    if by_pixel and layer.facts.arity and all(graph.shapes[name][:2] == (1, 1) for name in layer.inputs[1:]):
        name = f"{layer.name}/small"
        return [replace(small, name=name), replace(up, name=layer.name, inputs=(name,))]
    return None


def pool_each_branch(graph: Graph, layer: Layer) -> list[Layer] | None:
    """Pool before a concatenation, where that undoes an upsample."""
    concat = graph.sole_source(layer)
    if not _tiles(layer) or concat is None or concat.facts.channels != "concat":
        return None
    if not any(_absorbs(graph[name], layer) for name in concat.inputs):
        return None
    pools = [
        replace(layer, name=f"{layer.name}/{at}", inputs=(name,)) for at, name in enumerate(concat.inputs)
    ]
    return [*pools, replace(concat, name=layer.name, inputs=tuple(pool.name for pool in pools))]


UPSAMPLING: list[Rule] = [upsample_last, pool_each_branch]
