"""Train on one device, then on two virtual ones. A process can divide its CPU only as it starts."""

import json
import sys

import numpy as np
import tensorflow as tf

tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)


def main(weights, data):
    from edgeleaf.models import catalogue
    from edgeleaf.photos import open_photos
    from edgeleaf.training.head import train_model
    from edgeleaf.training.plan import make_plan
    from edgeleaf_export.execution.devices import Devices, spread_over
    from edgeleaf_runtime.manifest import Resize

    catalogue.INPUT, catalogue.download = Resize(32, 32), lambda *_: weights
    plan, two = make_plan("mdcn", epochs=2, batch=24, optimizer="sgd"), ["cpu:0", "cpu:1"]
    results = {}
    for name, devices in {
        "one": Devices(),
        "two": spread_over(two, False),
        "mixed": spread_over(two, True),
    }.items():
        trained = train_model(plan, open_photos(data), devices)
        model = trained.model
        results[name] = {
            "count": devices.count,
            "losses": [loss for check in trained.history[1:] for loss in (check.loss, check.val_loss)],
            "types": sorted({layer.compute_dtype for layer in model.layers}),
        }
    devices = spread_over(two, False)
    (shared,) = devices.share(None, (np.arange(4),), first=False)
    parts = [part.numpy().tolist() for part in devices.strategy.experimental_local_results(shared)]
    print(json.dumps([*results.values(), parts]))


main(*sys.argv[1:])
