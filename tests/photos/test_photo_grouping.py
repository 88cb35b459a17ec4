from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from photo_samples import contents, jpeg, photos_in, scene, sizes, write_folder
from PIL import ExifTags, Image, ImageEnhance, ImageOps

from edgeleaf.photos import Photo, find_photos, open_photos
from edgeleaf.photos.copies.bursts import capture_time
from edgeleaf.photos.copies.nearest import CELL, nearest, unit_bytes
from edgeleaf.photos.copies.survey import survey
from edgeleaf.photos.photoset import check_photos
from edgeleaf.photos.splitting import group, group_split

NOON = datetime(2021, 11, 7, 12, 0, 5, tzinfo=UTC)
CHANGES = {
    "black corners": lambda image: image.rotate(37, Image.Resampling.BILINEAR),
    "white corners": lambda image: image.rotate(200, Image.Resampling.BILINEAR, True, fillcolor="white"),
    "mirrored crop": lambda image: ImageOps.mirror(ImageOps.crop(image, (10, 30, 40, 15))),
    "stretched": lambda image: image.resize((220, 170)),
    "darker": lambda image: ImageEnhance.Brightness(image).enhance(0.6),
}


def groups_in(folder):
    photos = check_photos(folder, split=False).photos.test
    groups = group(photos, survey(photos))
    return [sorted(Path(photo.name).stem for photo in each) for each in groups if len(each) > 1]


def with_time(image, time):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{time:%Y:%m:%d %H:%M:%S}"
    return jpeg(image, exif=exif)


@pytest.mark.parametrize("change", CHANGES)
def test_a_copy_joins_its_original_and_nothing_else(tmp_path, change):
    files = {f"a/{seed}.jpg": jpeg(scene(seed, 192)) for seed in range(8)} | photos_in("b")
    files["a/copy.jpg"] = jpeg(CHANGES[change](scene(3, 192)), quality=40)
    assert groups_in(write_folder(tmp_path, files)) == [["3", "copy"]]


def test_a_burst_needs_both_nearness_in_time_and_likeness(tmp_path):
    shots = {"first": 0, "second": 4, "later": 60}
    files = {
        f"a/{name}.jpg": with_time(scene(at), NOON + timedelta(seconds=at)) for name, at in shots.items()
    }
    files["a/unlike.jpg"] = with_time(Image.new("RGB", (64, 64), "blue"), NOON + timedelta(seconds=6))
    assert groups_in(write_folder(tmp_path, files | photos_in("a", "b", each=8))) == [["first", "second"]]


def test_an_unbroken_run_is_cut_at_its_longest_pauses(tmp_path):
    times = [NOON + timedelta(seconds=2 * shot + 10 * (shot // 6)) for shot in range(30)]
    files = {f"a/IMG_{time:%Y%m%d_%H%M%S}.jpg": jpeg(scene(shot)) for shot, time in enumerate(times)}
    assert [len(each) for each in groups_in(write_folder(tmp_path, files | photos_in("b")))] == [6] * 5


def test_a_class_of_one_picture_stays_whole_in_train(tmp_path):
    files = {f"a/{quality}.jpg": jpeg(scene(0, 160), quality=quality) for quality in range(60, 72)}
    found = open_photos(write_folder(tmp_path, files | photos_in("b")))
    assert [{label for label, _ in split} for split in contents(found)] == [{"a", "b"}, {"b"}, {"b"}]
    assert "Too few photos to put any in val: a." in found.notes


def test_leaks_in_an_own_split_are_reported_and_copies_left_out(tmp_path):
    files = photos_in(*(f"{split}/{label}" for split in ("train", "val", "test") for label in "ab"), each=2)
    files |= {"train/a/leaf.jpg": jpeg(scene(0, 192)), "test/a/turned.jpg": jpeg(scene(0, 192).rotate(90))}
    files |= {"train/b/x.jpg": with_time(scene(1), NOON), "val/b/y.jpg": with_time(scene(2), NOON)}
    files["train/b/twice.jpg"] = files["train/a/0.jpg"]
    found = open_photos(write_folder(tmp_path, files))
    assert sizes(found) == (7, 5, 4)
    copy, burst, conflict = found.notes
    assert "of 5 val photos, 1 has a similar shot" in burst
    assert "Of 5 test photos, left out 1 with a copy" in copy
    assert "x.jpg" in found.details[0] and "twice.jpg" in found.details[1]
    assert "1 photo filed under two classes" in conflict


@pytest.mark.parametrize("size", [(1, 1), (2, 900), (900, 2), (50, 50)])
def test_blank_and_odd_photos_are_not_grouped(tmp_path, size):
    files = {f"a/{grey}.jpg": jpeg(Image.new("L", size, grey)) for grey in range(0, 256, 51)}
    assert groups_in(write_folder(tmp_path, files | photos_in("b"))) == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("IMG_20211107_120005 (Custom).jpg", NOON.timestamp()),
        ("PXL_20211107_120005123.jpg", NOON.timestamp()),
        ("WhatsApp Image 2021-11-07 at 12.00.05.jpeg", NOON.timestamp()),
        ("1636286405000.jpg", NOON.timestamp()),
        ("20219999_120005.jpg", None),
        ("IMG_0042.jpg", None),
    ],
)
def test_capture_time_from_a_name(name, expected):
    assert capture_time(Image.new("RGB", (1, 1)), name) == expected


@settings(derandomize=True, database=None, max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(1, 12)), min_size=1, max_size=80))
def test_the_group_split_keeps_groups_whole_and_fills_every_split(shapes):
    groups = [
        [Photo(label, f"{at}-{shot}", "", "") for shot in range(size)]
        for at, (label, size) in enumerate(shapes)
    ]
    sides = group_split(groups, ["val", "test"])
    assert all(len({sides[photo] for photo in members}) == 1 for members in groups)
    for label, number in Counter(label for label, _ in shapes).items():
        placed = Counter(side for photo, side in sides.items() if photo.label == label)
        assert set(placed) == set(["train", "val", "test"][:number])
        assert all(abs(placed[side] - 0.15 * placed.total()) <= 12 for side in ("val", "test"))


@pytest.mark.parametrize(("count", "least"), [(50, 1.0), (3 * CELL, 0.9)])
def test_nearest_finds_a_twin_with_another_owner(count, least):
    random = np.random.default_rng(0)
    points = random.normal(size=(count, 36))
    vectors = unit_bytes(np.vstack([points, points + random.normal(0, 0.03, points.shape)]))
    twins = np.roll(np.arange(2 * count), count)
    assert (nearest(vectors, np.arange(2 * count), 1)[:, 0] == twins).mean() >= least
    assert not (nearest(vectors, np.arange(2 * count) % count, 1)[:, 0] == twins).any()


def test_real_copies_stay_with_their_originals(real_photos, tmp_path):
    files = {}
    for label, folder in ("field", "beans/val/bean_rust"), ("plain", "tea/healthy"):
        for number, path in enumerate(find_photos(real_photos / folder)[:40]):
            files[f"{label}/{label}{number}.jpg"] = path.read_bytes()
            change = list(CHANGES.values())[number % len(CHANGES)]
            with Image.open(path) as image:
                files[f"{label}/{label}{number}_copy.jpg"] = jpeg(change(image), quality=50)
    groups = groups_in(write_folder(tmp_path, files))
    assert sum(f"{name}_copy" in each for each in groups for name in each) >= 0.95 * 80
    assert all(len(each) == 2 for each in groups if each[0].startswith("field"))
