"""Which photos of a set are scored."""

import logging
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from edgeleaf.evaluation.subjects import Subject
from edgeleaf.photos import Photo, PhotoSet
from edgeleaf.photos.fingerprints import Learnt, is_training_set
from edgeleaf.photos.photoset import check_photos
from edgeleaf.photos.unseen import distinct, not_learnt
from edgeleaf.publishing.privacy import public_name
from edgeleaf_export.wording import count
from edgeleaf_runtime import InputError

SPLITS = ("test", "val", "train", "all")
SEEN = "These photos may include training photos, so the scores can be far too high."
log = logging.getLogger(__name__)


class Chosen(NamedTuple):
    photos: Sequence[Photo]
    description: str
    notes: list[str]


class Choice:
    """A set with only its own splits, and with those that training would make."""

    def __init__(self, path: Path) -> None:
        self._path = path
        checked = check_photos(path, split=False, one_class=True)
        self.whole, self._given = checked.counted, checked.given
        for detail in self.whole.details:
            log.warning("%s", detail)

    @cached_property
    def with_splits(self) -> PhotoSet:
        return self.whole if self._given else check_photos(self._path, one_class=True).counted

    def choose(self, split: str, subjects: Sequence[Subject]) -> Chosen:
        whole, path, name = self.whole, self._path, public_name(self._path)
        learnt = Learnt.of(each.provenance for each in subjects)
        own = not self._given and any(is_training_set(whole.test, path, each.provenance) for each in subjects)
        if split == "all":
            photos, notes = distinct(whole.train)
            photos += whole.val + whole.test
            notes += [SEEN] * bool(whole.train or own or learnt.among(whole, [photos])[0])
            return Chosen(photos, f"all {count(len(photos), 'photo')} of {name}", [*whole.notes, *notes])

        entire = self._given == ("val",) == (split,) or (split == "test" and not self._given and not own)
        source = whole if entire else self.with_splits
        offered = source.splits["test" if entire else split]
        if split == "train":
            photos, notes = distinct(offered)
            notes.append(SEEN)
        else:
            photos, notes = not_learnt(source, offered, split, learnt)
        if not photos and (offered or split in self._given):
            raise InputError(
                f"No {split} photo of {path} is left to score: each is a training photo, or a copy of a "
                "training or validation photo. Give new photos, or pass --split all."
            )
        if not photos:
            raise InputError(f"{path} has no {split} photos. Add a folder {split}/, or pass --split all.")
        if own and split == "test":
            notes.append(
                "A model may have been trained on this set. If none was, --split all scores all of it."
            )
        part = "of" if entire else f"from the {split} split of"
        described = f"{'all ' * (entire and len(photos) == len(offered))}{count(len(photos), 'photo')}"
        return Chosen(photos, f"{described} {part} {name}", [*source.notes, *notes])
