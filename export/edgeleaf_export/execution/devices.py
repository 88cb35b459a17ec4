"""Where a model trains: a CPU, one GPU in mixed precision, or several. Only this file names a backend."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

MIXED = "mixed_float16"


@dataclass(frozen=True)
class Devices:
    mixed: bool = False
    strategy: Any = None  # TensorFlow's, if there are several devices

    @property
    def count(self) -> int:
        return int(self.strategy.num_replicas_in_sync) if self.strategy else 1

    def scope(self) -> AbstractContextManager[Any]:
        return self.strategy.scope() if self.strategy else nullcontext()

    def worker(self, model: Any) -> Any:
        """The model to take the steps with. It is a copy if need be, so that `model` stays plain float32."""
        if not self.mixed and not self.strategy:
            return model

        def copy(layer: Any) -> Any:
            half = self.mixed and layer is not model.layers[-1]  # the softmax needs its full range
            return layer.from_config(layer.get_config() | {"dtype": MIXED if half else "float32"})

        with self.scope():
            worker = keras.models.clone_model(model, clone_function=copy)
        worker.set_weights(model.get_weights())
        return worker

    def share(self, worker: Any, batch: tuple[Any, ...], first: bool) -> Any:
        """Deal a batch out between the devices."""
        if not self.strategy:
            return batch
        if first:
            worker.test_on_batch(*batch)  # Keras builds its loss and metrics only from plain arrays

        def part(context: Any) -> Any:
            place = context.replica_id_in_sync_group
            return keras.tree.map_structure(
                lambda x: keras.ops.convert_to_tensor(np.array_split(x, self.count)[place]), batch
            )

        return self.strategy.experimental_distribute_values_from_function(part)


def gpus() -> list[str]:
    return [name for name in keras.distribution.list_devices() if name.startswith("gpu")]


def find_devices() -> Devices:
    found = gpus()
    return spread_over(found, mixed=bool(found))


def spread_over(names: list[str], mixed: bool) -> Devices:
    if len(names) < 2 or keras.backend.backend() != "tensorflow":
        return Devices(mixed)
    import tensorflow as tf

    return Devices(mixed, tf.distribute.MirroredStrategy(names))
