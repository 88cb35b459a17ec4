"""The Keras model that a case starts from."""

import edgeleaf
from benchmarks.peers.work import Work


def make(work: Work) -> None:
    edgeleaf.train(work.case.model, work.data, work.keras)
