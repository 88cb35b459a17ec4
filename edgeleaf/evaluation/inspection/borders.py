"""How well the classes can be told from the photos' borders alone."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from edgeleaf.evaluation.inspection.results import Borders
from edgeleaf.photos import Photo
from edgeleaf.photos.copies.survey import survey
from edgeleaf.photos.fingerprints import spread
from edgeleaf.photos.leaks import find_leaks
from edgeleaf.photos.photoset import Checked
from edgeleaf.photos.splitting import group, group_split
from edgeleaf_export import Array
from edgeleaf_runtime.parallel import usable_cores

MOST_TRAINED = 4000
FEWEST_SCORED = 20
DEVIATIONS = 3  # above chance; more than the usual two, since shots of one leaf are not independent
WORTH_A_WARNING = 0.2  # of the way from chance to a perfect score


def border_accuracy(checked: Checked, small: Mapping[Photo, Array]) -> Borders | None:
    """None if too few photos can be held out."""
    train, held_out = _sides(checked)
    classes = defaultdict(list)
    for photo in train:
        classes[photo.label].append(photo)
    held_out = [photo for photo in held_out if photo.label in classes]
    sizes = Counter(photo.label for photo in held_out)
    if len(sizes) < 2 or len(held_out) < FEWEST_SCORED:
        return None
    train = [photo for label in sizes for photo in spread(classes[label], max(MOST_TRAINED // len(sizes), 8))]
    forest = ExtraTreesClassifier(
        100, min_samples_leaf=2, class_weight="balanced", random_state=0, n_jobs=usable_cores()
    ).fit(_features([small[photo] for photo in train]), [photo.label for photo in train])
    answers = forest.predict(_features([small[photo] for photo in held_out]))
    right = Counter(photo.label for photo, said in zip(held_out, answers, strict=True) if said == photo.label)
    accuracy, chance = sum(right[label] / size for label, size in sizes.items()) / len(sizes), 1 / len(sizes)
    luck = DEVIATIONS * chance * sum(chance * (1 - chance) / size for size in sizes.values()) ** 0.5
    telling = accuracy - chance > max(luck, WORTH_A_WARNING * (1 - chance))
    return Borders(100 * accuracy, 100 * chance, len(held_out), telling)


def _sides(checked: Checked) -> tuple[Sequence[Photo], list[Photo]]:
    photos, found = checked.photos, checked.found
    train, held_out = photos.train, [*photos.val, *photos.test]
    if not train:  # a set for measuring only, whose copies nobody has looked for
        found = survey(held_out)
        sides = group_split(group(held_out, found), ["val", "test"])
        train = tuple(photo for photo in held_out if sides[photo] == "train")
        held_out = [photo for photo in held_out if sides[photo] != "train"]
    leaks = find_leaks({"train": train, "test": held_out}, found)
    leaked = {photo for leak in leaks for photo in (*leak.copies, *leak.bursts)}
    return train, [photo for photo in held_out if photo not in leaked]


def _features(thumbnails: Sequence[Array]) -> Array:
    """Of the outermost pixels: brightness and tint, in order of size so that a turn changes nothing."""
    small = np.stack(thumbnails)
    ring = np.concatenate([small[:, 0], small[:, -1], small[:, 1:-1, 0], small[:, 1:-1, -1]], 1)
    red, green, blue = np.moveaxis(ring.astype(np.float32), 2, 0)
    planes = np.stack([red, green, blue, red - green, blue - green, red - blue], 1)
    ranked = np.quantile(planes, np.linspace(0, 1, 7), axis=2)
    features: Array = np.concatenate([*ranked, planes.std(2)], 1)
    return features
