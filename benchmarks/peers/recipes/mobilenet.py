"""A stock MobileNet on the case's photos: a head first, then every layer. The best on val is kept."""

import time

import keras

import edgeleaf
from benchmarks.peers.recipes.fine_tuning import batches, prepare, validate
from benchmarks.peers.work import Record, Work
from edgeleaf.models.trained import Trained

STEPS = {"mobilenetv3small": 480, "mobilenetv2": 160}
BATCH, ROUNDS, LEARNING_RATE = 16, 4, 1e-4


def make(work: Work) -> Record:
    edgeleaf.train(work.row.name, work.data, work.keras)
    trained, steps = Trained.load(work.keras), STEPS[work.row.name]
    model, photos = trained.model, batches(work, BATCH)
    prepare(keras, model, LEARNING_RATE, steps)
    start = time.perf_counter()
    rounds = [(validate(work, model), model.get_weights())]
    for _ in range(ROUNDS):
        for _ in range(steps // ROUNDS):
            model.train_on_batch(*next(photos))
        rounds.append((validate(work, model), model.get_weights()))
    (accuracy, _), weights = max(rounds, key=lambda each: each[0])
    model.set_weights(weights)
    work.keras.unlink()  # edgeleaf never replaces a trained model
    trained.save(work.keras)
    return {
        "steps": steps,
        "batch": BATCH,
        "fine_tune_seconds": round(time.perf_counter() - start),
        "val_accuracy": accuracy,
        "val_accuracy_by_round": [score[0] for score, _ in rounds],
    }
