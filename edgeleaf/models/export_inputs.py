"""A model and its photos, as the compiler takes them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from edgeleaf.models.source import Opened
from edgeleaf.photos import Photo, PhotoSet
from edgeleaf.photos.fingerprints import FINGERPRINTS, SAMPLE, Learnt, fingerprint, spread, train_fingerprints
from edgeleaf.photos.samples import samples_of
from edgeleaf.photos.unseen import field_photos, not_learnt
from edgeleaf.publishing.digests import SOURCE
from edgeleaf_export import Source
from edgeleaf_export.data import UNKNOWN, DataSet, Sample
from edgeleaf_runtime.errors import InputError


def compiler_inputs(
    opened: Opened,
    name: str,
    digest: str,
    photos: PhotoSet | None,
    field: PhotoSet | None,
    notes: list[str],
    unlabelled: Sequence[Photo] = (),
) -> tuple[Source, DataSet]:
    """No photo that the model learnt from is scored. `digest` tells it from another model of its name."""
    card, trained = opened.card, [*train_fingerprints(photos), *map(fingerprint, unlabelled)]
    data = data_set(card.labels, card.provenance, photos, field, unlabelled, notes)
    origin = dict(card.provenance)
    sample = {*spread(origin.pop(FINGERPRINTS, ()), SAMPLE), *spread(trained, SAMPLE)}
    provenance = {"source": origin, SOURCE: digest, FINGERPRINTS: sorted(sample)}
    listed = Learnt.of([card.provenance], trained).files()
    return Source(opened.teacher, name, card.architecture, card.licence, provenance, listed, (*notes,)), data


def data_set(
    labels: tuple[str, ...],
    provenance: Mapping[str, Any],
    photos: PhotoSet | None,
    field: PhotoSet | None,
    unlabelled: Sequence[Photo],
    notes: list[str],
) -> DataSet:
    others: list[Sample] = []
    if field:
        samples_of((), field.classes, labels)  # refuses other classes before copies are sought
        new, left_out = field_photos(field, photos, provenance)
        others = samples_of(new, field.classes, labels)
        notes += left_out
    learnt = Learnt.of([provenance], train_fingerprints(photos))
    data = _held_out(photos, labels, learnt, notes) if photos else DataSet.synthetic()
    more = [Sample(photo.pixels, UNKNOWN, photo.stamp) for photo in unlabelled]
    return replace(data, field=others, unlabelled=more)


def _held_out(photos: PhotoSet, labels: tuple[str, ...], learnt: Learnt, notes: list[str]) -> DataSet:
    val, val_notes = not_learnt(photos, photos.val, "val", learnt)
    test, test_notes = not_learnt(photos, photos.test, "test", learnt)
    notes += val_notes + test_notes
    data = DataSet(*(samples_of(each, photos.classes, labels) for each in (photos.train, val, test)))
    if photos.val and not val:
        raise InputError(
            f"No validation photo is left to judge the model on: it learnt from all {len(photos.val):,}. "
            "Give --data a set that also has photos that are new to it, such as its whole original set."
        )
    if not (data.train and data.val):
        raise InputError(
            "An export needs training and validation photos. Add a train/ folder, or more photos."
        )
    return data
