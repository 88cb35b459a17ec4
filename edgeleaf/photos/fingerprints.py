"""Know the photos that a model learnt from again, after they have been moved or copied."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgeleaf.photos.names import split_of
from edgeleaf.photos.photo import Photo
from edgeleaf.photos.photoset import PhotoSet
from edgeleaf_runtime.manifest import REFERENCE
from edgeleaf_runtime.package import Package

# In a provenance. A card has one for each training photo, and a manifest, which model.tflite holds, a sample.
FINGERPRINTS = "photo_marks"
FINGERPRINTS_FILE = REFERENCE + "photo_marks.txt"  # a package's whole list
SAMPLE = 16
_LISTED = "listed_fingerprints"


@dataclass(frozen=True)
class Learnt:
    """The photos that some models learnt from, as far as they say."""

    fingerprints: frozenset[str]
    # Where a model lists only a sample: how many training photos each of those fingerprints stands for.
    sampled: Mapping[str, float]

    @classmethod
    def of(cls, provenances: Iterable[Mapping[str, Any]], also: Iterable[str] = ()) -> Learnt:
        listed, sampled = set(also), dict[str, float]()
        for each in provenances:
            own = each.get(FINGERPRINTS) or []
            trained = each.get("source", each).get("train_photos", math.inf)
            listed.update(each.get(_LISTED, ()), own if len(own) >= trained else ())
            sampled |= {one: trained / len(own) for one in own}
        return cls(frozenset(listed), {one: share for one, share in sampled.items() if one not in listed})

    def among(self, photos: PhotoSet, splits: Iterable[Sequence[Photo]]) -> tuple[set[Photo], list[str]]:
        """Those of these splits' photos that were learnt from or have a copy that was, and any doubt."""
        learnt, notes = set[Photo](), []
        for split in splits if self.fingerprints or self.sampled else ():
            found = {photo: set(map(fingerprint, photos.copies.get(photo, (photo,)))) for photo in split}
            learnt |= {photo for photo, own in found.items() if any(map(self.holds, own))}
            likely = sum(self.sampled.get(one, 0) for one in set().union(*found.values()))
            if likely > len(split) / 2:
                learnt.update(split)
            elif likely:
                notes = [
                    f"The model lists only a sample of its training photos, by which about "
                    f"{likely:.0f} are among these, so the scores may be too high. Train it again."
                ]
        return learnt, notes

    def files(self) -> dict[str, bytes]:
        """What a package keeps beside its manifest."""
        return {FINGERPRINTS_FILE: "\n".join(sorted(self.fingerprints)).encode()} if self.fingerprints else {}

    def holds(self, one: str) -> bool:
        return one in self.fingerprints or one in self.sampled


def train_fingerprints(photos: PhotoSet | None) -> list[str]:
    return [fingerprint(photo) for photo in photos.train] if photos else []


def full_provenance(package: Package) -> dict[str, Any]:
    """With the fingerprints that are kept beside the manifest, which a deployed copy may lack."""
    listed = (
        package.read(FINGERPRINTS_FILE).decode(errors="replace").split()
        if package.has(FINGERPRINTS_FILE)
        else []
    )
    return {**package.manifest.provenance, _LISTED: listed}


def is_training_set(photos: Sequence[Photo], path: Path, provenance: Mapping[str, Any]) -> bool:
    """Whether a model may have been trained on the set at `path`, which has no splits."""
    if FINGERPRINTS not in provenance:
        # The model does not say, so only a folder that is named as held out is taken whole.
        return split_of(path.resolve().stem) not in ("val", "test")
    learnt = Learnt.of([provenance])
    found = set(filter(learnt.holds, map(fingerprint, photos)))
    # A few strays do not make it so: they are left out, and the rest is scored.
    return bool(found & learnt.sampled.keys()) or len(found) > min(len(learnt.fingerprints), len(photos)) / 4


def fingerprint(photo: Photo) -> str:
    return photo.stamp[:16]


def spread[Item](photos: Sequence[Item], most: int) -> list[Item]:
    """Evenly spaced in a list that is sorted by class, so that each class keeps its share."""
    most = min(most, len(photos))
    return [photos[(2 * index + 1) * len(photos) // (2 * most)] for index in range(most)]
