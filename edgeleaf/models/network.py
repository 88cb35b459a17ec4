"""A whole classifier, and where it divides into a frozen part and a part that trains."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import keras
from keras import tree

from edgeleaf.models.catalogue import backbone_named, classifier, photo_input
from edgeleaf.models.design import Design, Variant
from edgeleaf.models.names import TEACHERS
from edgeleaf.models.papers import densenet201plus, e_densenet201, mdcn, plantcity
from edgeleaf_runtime.manifest import Resize

DESIGNS = {
    "mdcn": mdcn.DESIGN,
    "densenet201plus": densenet201plus.DESIGN,
    "e-densenet201": e_densenet201.DESIGN,
    "plantcity-densenet121": plantcity.DENSENET,
    "plantcity-cnn": plantcity.CNN,
}
BASELINE = Design(densenet201plus.PAPER)  # every other model is a softmax on its backbone's pooled features


@dataclass(frozen=True, eq=False)
class Network:
    model: Any
    input: Resize
    pretrained: list[Any]  # the backbone's layers, in running order
    taps: list[Any]  # the tensors that the head reads
    rough: bool = False  # whether its frozen part may run in bfloat16

    @cached_property
    def _base(self) -> list[Any]:
        """Every layer up to the taps. Each is called once, so it has one input and one output."""
        return list(keras.Model(self.model.input, self.taps).layers[1:]) if self.pretrained else []

    @cached_property
    def head(self) -> list[Any]:
        base = set(map(id, self._base))
        return [layer for layer in self.model.layers[1:] if id(layer) not in base]

    def thaw(self, blocks: int) -> list[Any]:
        """Let only the head and the last blocks train, and give the tensors that they read from the rest.

        A block is a run of layers at one resolution.
        """
        depth = {id(self.model.input): 0}  # how many times a tensor's size has been reduced
        for layer in self._base:
            reduces = max(getattr(layer, "strides", (1,))) > 1
            depth[id(layer.output)] = max(depth[id(x)] for x in tree.flatten(layer.input)) + reduces
        levels = sorted({depth[id(layer.output)] for layer in self._base if layer.weights})
        thawed = levels[max(len(levels) - blocks, 0) :]
        changing, read = set(), []
        for layer in self._base:
            inside, inputs = depth[id(layer.output)] in thawed, tree.flatten(layer.input)
            layer.trainable = inside
            if (inside and layer.weights) or any(id(x) in changing for x in inputs):
                changing.add(id(layer.output))
                read += inputs
        if thawed == levels:
            return [self.model.input]
        return list({id(x): x for x in [*read, *self.taps] if id(x) not in changing}.values())

    @cached_property
    def _fingerprint(self) -> str:
        digest = hashlib.sha256(repr(self.input).encode())
        for layer in self.pretrained:
            for weight in layer.get_weights():
                digest.update(weight.tobytes())
        return digest.hexdigest()

    def key(self, tensor: Any) -> str:
        """Names a frozen tensor alike in every model on this backbone. Ask before any of it trains."""
        # By place, because keras.applications numbers its layers anew for each model that it builds.
        places = {id(layer.output): layer.name for layer in self._base}
        places |= {id(layer.output): str(place) for place, layer in enumerate(self.pretrained)}
        return f"{self._fingerprint[:32]}-{places[id(tensor)]}-{'x'.join(map(str, tensor.shape[1:]))}"


def build_network(name: str, classes: int, variant: Variant) -> Network:
    source, design = backbone_named(name), DESIGNS.get(name, BASELINE)
    if source.repository:
        backbone = source.build()
        photo, taps, pretrained = backbone.input, design.taps(backbone), backbone.layers[1:]
    else:
        photo = photo_input()
        taps, pretrained = [photo], []
    model = keras.Model(photo, classifier(classes)(design.top(taps, variant)))
    return Network(model, Resize(*photo.shape[1:3]), pretrained, taps, name in TEACHERS)
