"""Reads the layers that tensorflow-model-optimization wraps for pruning, without that package."""

from typing import Any

import tf_keras


class PruneLowMagnitude(tf_keras.layers.Wrapper):  # type: ignore[misc]
    """Holds the same variables as the real wrapper, in the same order, so that its files load."""

    def __init__(self, layer: Any, name: str, batch_input_shape: Any = None, **_: Any) -> None:
        super().__init__(layer, name=name)
        if shape := batch_input_shape or getattr(layer, "_batch_input_shape", None):
            self._batch_input_shape = tuple(shape)

    def build(self, input_shape: Any) -> None:
        super().build(input_shape)
        # A depthwise convolution has neither, and is not pruned.
        self.pruned = getattr(self.layer, "pointwise_kernel", getattr(self.layer, "kernel", None))
        if self.pruned is not None:
            self.mask = self.add_weight("mask", self.pruned.shape, trainable=False)
            self.add_weight("threshold", (), trainable=False)
        self.add_weight("pruning_step", (), "int64", trainable=False)

    @property
    def trainable_weights(self) -> list[Any]:
        return list(self.layer.trainable_weights)

    @property
    def non_trainable_weights(self) -> list[Any]:
        return [*self.layer.non_trainable_weights, *self._non_trainable_weights]

    def finalize_state(self) -> None:
        """A file saved during an epoch holds weights that have moved since they were last masked."""
        if self.pruned is not None:
            self.pruned.assign(self.pruned * self.mask)

    def call(self, inputs: Any) -> Any:
        return self.layer(inputs, training=False)
