"""Train a softmax head on a frozen backbone."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from edgeleaf.models.catalogue import INPUT, backbone_named, with_head
from edgeleaf.models.trained import Card, Trained
from edgeleaf.photos import PhotoSet
from edgeleaf.photos.marks import MARKS, photo_marks
from edgeleaf.training.features import features
from edgeleaf_export.graph import Array
from edgeleaf_runtime.errors import InputError

INVERSE_PENALTIES = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0)


def train_head(name: str, photos: PhotoSet) -> Trained:
    backbone = backbone_named(name)
    untrained = sorted(set(photos.classes) - {photo.label for photo in photos.train})
    if untrained or not photos.val:
        lack = f"no training photo of {', '.join(untrained)}" if untrained else "no validation photo"
        raise InputError(f"There is {lack}. Add photos: each class needs a few dozen to train well.")
    network = backbone.build()
    train, val = (
        features(backbone, network, photos.train, "train"),
        features(backbone, network, photos.val, "val"),
    )
    train_truth, val_truth = (
        np.array([photos.classes.index(photo.label) for photo in split])
        for split in (photos.train, photos.val)
    )
    kernel, bias = fit_softmax(train, train_truth, val, val_truth)
    provenance = {
        "backbone": backbone.repository,
        MARKS: photo_marks(photos),
        "train_photos": len(train),
        "val_photos": len(val),
        "val_accuracy": 100 * float(((val @ kernel + bias).argmax(1) == val_truth).mean()),
    }
    licence = (
        f"Backbone: {backbone.licence} ({backbone.repository}). Head: under the terms of its training photos."
    )
    card = Card(name, backbone.architecture, photos.classes, INPUT, licence, provenance)
    return Trained(with_head(network, kernel, bias), card)


def fit_softmax(train: Array, train_truth: Array, val: Array, val_truth: Array) -> tuple[Array, Array]:
    """The kernel and bias with the least validation loss. The problem is convex, so it is solved outright."""
    # One scale for all features: scaling each would amplify the near-silent ones, which int8 cannot keep.
    mean, spread = train.mean(0), float(train.std(0).mean()) or 1.0
    solver, fits = LogisticRegression(max_iter=300, warm_start=True), []
    for inverse_penalty in INVERSE_PENALTIES:
        solver.set_params(C=inverse_penalty).fit((train - mean) / spread, train_truth)
        loss = log_loss(val_truth, solver.predict_proba((val - mean) / spread), labels=solver.classes_)
        fits.append((loss, solver.coef_.T / spread, solver.intercept_.copy()))
    _, kernel, bias = min(fits, key=lambda fit: fit[0])
    if kernel.shape[1] == 1:  # two classes come as one logit
        kernel, bias = kernel * [-0.5, 0.5], bias * [-0.5, 0.5]
    return kernel.astype(np.float32), (bias - mean @ kernel).astype(np.float32)
