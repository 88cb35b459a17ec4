"""The student that an export trains: when it is given photos alone, and when pruning a model does not do."""

import gc
import json
import logging
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from edgeleaf.models.backbones.pretrained import DownloadError
from edgeleaf.models.catalogue import MODELS
from edgeleaf.models.source import open_student
from edgeleaf.training.teaching import prepare_lesson
from edgeleaf_export import (
    Costs,
    Deadline,
    Graph,
    GraphTeacher,
    Options,
    Source,
    Teacher,
    Timetable,
    distil,
    graph_from_bytes,
    graph_of,
    graph_to_bytes,
    within_time,
)
from edgeleaf_export.cache import cache_folder, entry, load, save
from edgeleaf_export.data import DataSet

log = logging.getLogger(__name__)

TEACHER_SHARE = 0.33  # of the time, at most
SEARCH_SHARE, LEAST_SEARCH = 0.1, 150  # of the time, kept for pruning if that leaves it so many seconds
LEAST_SECONDS = 90  # for a student beside a named model
REFERENCE = "The reference is the unpruned float student."


@dataclass
class Distillation:
    """Its student is kept, so that the same photos, minutes and seed are not trained on twice."""

    name: str  # the student's
    labels: tuple[str, ...]
    data: DataSet
    options: Options
    costs: Costs
    model: Teacher | None = None  # the user's, which teaches beside the foundation model

    def alone(self, deadline: Deadline) -> Source:
        """The student as a reference, with time left to export it."""
        student, options = self._pretrained, self.options
        timetable = Timetable(GraphTeacher(student, self.labels), self.data, len(options.formats))
        # With no time to prune, it is quantized and then judged only as a package.
        deadline = deadline.less(timetable.judging(student) / 2 + timetable.finishing(student))
        search = SEARCH_SHARE * deadline.left if options.prune != "off" else 0
        must_search = options.has_goal or options.sparsity
        return self._student(deadline.less(search if search >= LEAST_SEARCH or must_search else 0))

    def beside_model(self, deadline: Deadline) -> Source | None:
        try:
            if deadline.left < LEAST_SECONDS and not self._path(deadline).exists():
                return None
            return self._student(deadline)
        except DownloadError as error:
            log.warning("No student is distilled in full. %s", error)
            return None

    @cached_property
    def _pretrained(self) -> Graph:
        graph = graph_of(open_student(self.name, self.labels).model)
        assert graph
        most = self.options.max_ms
        return within_time(graph, most, self.data, self.costs) if most else graph

    def _path(self, deadline: Deadline) -> Path:
        lesson = self.labels, self.data.fingerprint, self.model and self.model.fingerprint
        student = self.name, self.options.max_ms, self.options.max_ms and self.costs
        return entry(cache_folder("students"), lesson, student, deadline.seconds, self.options.seed)

    def _student(self, deadline: Deadline) -> Source:
        if (kept := load(path := self._path(deadline))) is None:
            kept = self._train(deadline)
            if not deadline.interruption.is_set():
                save(path, kept)
        line, graph = kept.split(b"\n", 1)
        facts, student = json.loads(line), MODELS[self.name]
        teacher, given = MODELS[facts["teacher"]], len(self.data.train) + len(self.data.unlabelled)
        note = (
            f"The student trained for {facts['steps']:,} steps on {facts['train_photos']:,} labelled and "
            f"{facts['unlabelled_photos']:,} unlabelled photos, of {given:,}. {teacher.architecture} saw "
            f"{facts['teacher_photos']:,} of them, and scores {facts['teacher_val_accuracy']:.1f}% on "
            f"{facts['teacher_val_photos']:,} validation photos."
        )
        licence = (
            f"Backbone: {student.licence} ({student.repository}). Teacher: {teacher.licence} "
            f"({teacher.repository}). Training: under the terms of its training photos."
        )
        provenance = {"backbone": student.repository, "seed": self.options.seed, **facts}
        model = GraphTeacher(graph_from_bytes(graph), self.labels)
        source = Source(model, self.name, student.architecture, licence, provenance, notes=(note,))
        if self.model:
            return source
        architecture = f"{student.architecture}, distilled from {teacher.architecture}"
        return replace(source, architecture=architecture, notes=(REFERENCE, note))

    def _train(self, deadline: Deadline) -> bytes:
        student = self._pretrained  # first, since it may have to be downloaded
        lesson = prepare_lesson(self.data, len(self.labels), deadline.share(TEACHER_SHARE), self.model)
        gc.collect()  # the teacher's layers refer to one another
        log.info("Distilling it into %s; %s", MODELS[self.name].architecture, deadline)
        graph, steps = distil(student, lesson.targets, deadline, self.options.seed)
        facts = {
            "teacher": lesson.teacher,
            "teacher_photos": len(lesson.targets.maps),
            "teacher_val_accuracy": lesson.targets.val_accuracy,
            "teacher_val_photos": len(lesson.targets.val),
            "train_photos": len(lesson.targets.samples) - lesson.unlabelled,
            "unlabelled_photos": lesson.unlabelled,
            "steps": steps,
            "minutes": deadline.seconds / 60,
        }
        return json.dumps(facts).encode() + b"\n" + graph_to_bytes(graph)
