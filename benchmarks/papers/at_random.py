"""Train on a paper's kind of split: python -m benchmarks.papers.at_random ROW OUT"""

import logging
import sys
from pathlib import Path

from sklearn.model_selection import train_test_split

from benchmarks.papers.rows import ROWS
from edgeleaf.photos import PhotoSet, open_photos
from edgeleaf_export import start_keras

VAL_SHARE = 0.1  # of all photos, taken from the paper's training share so that test photos steer nothing


def dealt_at_random(photos: PhotoSet, test_share: float) -> PhotoSet:
    """Each class keeps its share. Copies and bursts fall on both sides."""
    left, splits = sorted(photos.train + photos.val + photos.test, key=lambda photo: photo.name), []
    for size in [round(share * len(left)) for share in (VAL_SHARE, test_share)]:
        labels = [photo.label for photo in left]
        left, taken = train_test_split(left, test_size=size, stratify=labels, random_state=0)
        splits.append(taken)
    return PhotoSet(photos.classes, *(tuple(sorted(each, key=lambda p: p.name)) for each in (left, *splits)))


def main(name: str, out: str) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("edgeleaf").setLevel(logging.INFO)
    row = ROWS[name]
    photos = dealt_at_random(open_photos(row.data), row.test_share)
    start_keras()
    from edgeleaf.training.head import train_model
    from edgeleaf.training.plan import make_plan

    train_model(make_plan(row.model, fine_tune=row.fine_tune), photos).save(Path(out))


if __name__ == "__main__":
    main(*sys.argv[1:])
