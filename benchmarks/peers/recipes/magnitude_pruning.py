"""tensorflow-model-optimization's magnitude pruning, on a Keras 2 copy of the DenseNet."""

from typing import Any

import numpy as np
import tensorflow_model_optimization as tfmot
import tf_keras

from benchmarks.peers.recipes.fine_tuning import batches, prepare, validate
from benchmarks.peers.work import Record, Work, pixels
from edgeleaf.models.trained import Trained

SPARSITY, STEPS, BATCH, LEARNING_RATE = 0.5, 80, 8, 3e-5
pruning = tfmot.sparsity.keras


def make(work: Work) -> Record:
    trained = Trained.load(work.source.keras)
    dense = _keras2_copy(trained.model)
    sample = pixels(work.photos.train[:2]).astype(np.float32)
    np.testing.assert_allclose(dense(sample), trained.model(sample), atol=1e-2)

    # Sparsity is reached halfway, which leaves the rest of the steps for recovery.
    schedule = pruning.PolynomialDecay(0.0, SPARSITY, begin_step=0, end_step=STEPS // 2, frequency=5)

    def wrap(layer: Any) -> Any:
        # Its guide advises against pruning the first layer.
        prunable = isinstance(layer, tf_keras.layers.Conv2D) and layer.kernel.shape[2] > 3
        return pruning.prune_low_magnitude(layer, schedule) if prunable else layer

    model = tf_keras.models.clone_model(dense, clone_function=wrap)
    prepare(tf_keras, model, LEARNING_RATE, STEPS)
    model.fit(batches(work, BATCH), steps_per_epoch=STEPS, callbacks=[pruning.UpdatePruningStep()], verbose=2)

    # The wrappers share their layers with `dense`, which now holds the pruned weights.
    weights = dense.get_weights()
    trained.model.set_weights(weights)
    trained.save(work.keras)
    kernels = np.concatenate([weight.ravel() for weight in weights if weight.ndim == 4])
    prepare(tf_keras, dense, LEARNING_RATE, STEPS)
    sparsity = round(float((kernels == 0).mean()), 3)
    return {"steps": STEPS, "batch": BATCH, "sparsity": sparsity, "val_accuracy": validate(work, dense)[0]}


def _keras2_copy(source: Any) -> Any:
    photo, normalise = tf_keras.Input(source.input_shape[1:]), source.get_layer("normalise")
    scaled = tf_keras.layers.Rescaling(normalise.scale, normalise.offset)(photo)
    copy = tf_keras.applications.DenseNet121(
        weights=None, input_tensor=scaled, classes=source.output_shape[1]
    )
    copy.set_weights(source.get_weights())
    return copy
