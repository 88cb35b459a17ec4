"""Which photos of a set are scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from edgeleaf.evaluating.subjects import Subject
from edgeleaf.photos import Photo, PhotoSet
from edgeleaf.photos.marks import MARKS, may_have_learnt_from
from edgeleaf.photos.photoset import check_photos
from edgeleaf.photos.wording import count
from edgeleaf_runtime import InputError

SPLITS = ("test", "val", "train", "all")
SEEN = "These photos may include training photos, so the scores can be far too high."


@dataclass(frozen=True)
class Chosen:
    photos: Sequence[Photo]
    description: str
    notes: list[str]


class Choice:
    """A set as it lies, and as training would split it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        checked = check_photos(path, split=False, one_class=True)
        self._whole, self._given = checked.photos, checked.given

    @cached_property
    def dealt(self) -> PhotoSet:
        return self._whole if self._given else check_photos(self._path, one_class=True).photos

    def choose(self, split: str, subjects: Sequence[Subject]) -> Chosen:
        whole, path = self._whole, self._path
        everything = [photo for photos in whole.splits.values() for photo in photos]
        unsplit = not self._given and split in ("test", "all")
        new = unsplit and not any(
            may_have_learnt_from(everything, path, each.provenance) for each in subjects
        )
        if split == "all" or new or (split == "val" and self._given == ("val",)):
            seen = bool(whole.train) or (not new if unsplit else self._marked(everything, subjects))
            notes = [*whole.notes, *[SEEN] * seen]
            return Chosen(everything, f"all {count(len(everything), 'photo')} of {path}", notes)
        if not (photos := self.dealt.splits[split]):
            raise InputError(f"{path} has no {split} photos. Add a folder {split}/, or pass --split all.")
        notes = [*self.dealt.notes, *[SEEN] * (split == "train" or self._marked(photos, subjects))]
        if unsplit:
            notes.append(
                "A model may have been trained on this set. If none was, --split all scores all of it."
            )
        return Chosen(photos, f"{count(len(photos), 'photo')} from the {split} split of {path}", notes)

    def _marked(self, photos: Sequence[Photo], subjects: Sequence[Subject]) -> bool:
        """Whether they hold a photo that a model was trained on, as when its set was split another way."""
        marks = [mark for each in subjects for mark in each.provenance.get(MARKS, ())]
        return may_have_learnt_from(photos, self._path, {MARKS: marks})
