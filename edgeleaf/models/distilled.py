"""The model that an export makes for itself when it is given photos alone."""

import json
import logging
import time

from edgeleaf.models.catalogue import MODELS
from edgeleaf.models.source import Opened, open_student
from edgeleaf.models.trained import Card
from edgeleaf.photos import PhotoSet
from edgeleaf.photos.fingerprints import FINGERPRINTS, train_fingerprints
from edgeleaf.photos.samples import samples_of
from edgeleaf.training.teaching import prepare_lesson
from edgeleaf_export import GraphTeacher, distil, graph_from_bytes, graph_of, graph_to_bytes
from edgeleaf_export.cache import cache_folder, remember
from edgeleaf_export.data import DataSet

log = logging.getLogger(__name__)

TEACHER_SHARE = 0.25  # of the time, at most
SEARCH_SHARE, LEAST_SEARCH = 0.1, 150  # of the time, kept for pruning if that leaves it so many seconds


def open_distilled(
    name: str, photos: PhotoSet, minutes: float, deadline: float, seed: int, notes: list[str]
) -> Opened:
    """It is kept, so that the same photos, minutes and seed can be exported again without training."""
    labels, seconds = photos.classes, 60 * minutes
    data = DataSet(*(samples_of(each, labels, labels) for each in (photos.train, photos.val)))

    def train() -> bytes:
        student = graph_of(open_student(name, labels).model)  # first, since it may have to be downloaded
        assert student
        lesson = prepare_lesson(data.train, data.val, len(labels), TEACHER_SHARE * seconds)
        log.info("Distilling it into %s", MODELS[name].architecture)
        search = SEARCH_SHARE * seconds if SEARCH_SHARE * seconds >= LEAST_SEARCH else 0
        graph, steps = distil(student, lesson.targets, deadline - search - time.monotonic(), seed)
        facts = {
            "teacher": lesson.teacher,
            "teacher_val_accuracy": lesson.val_accuracy,
            "teacher_val_photos": lesson.val_photos,
            "train_photos": len(lesson.targets.samples),
            "steps": steps,
        }
        return json.dumps(facts).encode() + b"\n" + graph_to_bytes(graph)

    key = name, labels, data.fingerprint, float(minutes), seed
    line, stored = remember(cache_folder("students"), key, train).split(b"\n", 1)
    facts, graph, student = json.loads(line), graph_from_bytes(stored), MODELS[name]
    teacher = MODELS[facts["teacher"]]
    used = f"{len(data.train):,}"
    used = (
        f"all {used}"
        if facts["train_photos"] == len(data.train)
        else f"{facts['train_photos']:,} of the {used}"
    )
    notes.append(
        f"The reference is the unpruned float student. It trained for {facts['steps']:,} steps on "
        f"{used} training photos. Its teacher, "
        f"{teacher.architecture}, scores {facts['teacher_val_accuracy']:.1f}% on "
        f"{facts['teacher_val_photos']:,} validation photos."
    )
    licence = (
        f"Backbone: {student.licence} ({student.repository}). Teacher: {teacher.licence} "
        f"({teacher.repository}). Training: under the terms of its training photos."
    )
    provenance = {"backbone": student.repository, FINGERPRINTS: train_fingerprints(photos), "seed": seed}
    architecture = f"{student.architecture}, distilled from {teacher.architecture}"
    card = Card(name, architecture, labels, graph.input, licence, provenance | facts | {"minutes": minutes})
    return Opened(GraphTeacher(graph, labels), card)
