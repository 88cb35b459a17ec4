import io
import logging
import os
import shutil
import subprocess
import sys
import unicodedata
import zipfile

import numpy as np
import pytest
from photo_samples import contents, jpeg, photos_in, scene, sizes, write_folder, write_zip

from edgeleaf.photos import find_photos, open_photos, photo, photoset, stream
from edgeleaf.photos.copies import search
from edgeleaf.photos.layouts import listing
from edgeleaf_runtime import InputError
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.photo import prepare

JUNK = dict.fromkeys([".DS_Store", "a/Thumbs.db", "a/._0.jpg", "__MACOSX/a/0.jpg", "a/.cache/0.jpg"], b"junk")


@pytest.fixture(params=[write_folder, write_zip])
def make(request, tmp_path):
    return lambda files: request.param(tmp_path / "set", files)


def test_a_split_is_stratified_and_the_same_wherever_the_set_lies(tmp_path):
    files = photos_in("a", each=40) | photos_in("b", each=20)
    found = open_photos(write_folder(tmp_path / "set", files))
    assert sizes(found) == (42, 9, 9)
    assert [each.label for each in found.test] == ["a"] * 6 + ["b"] * 3
    moved = {f"wrapped/{name.replace('/', '/x')}": files[name] for name in reversed(files)}
    assert contents(open_photos(write_zip(tmp_path / "other", moved))) == contents(found)


@pytest.mark.parametrize(
    "splits",
    [
        ("Train", "valid", "TEST"),
        ("x/training", "x/Validation", "x/test_set"),
        ("train/train", "val/val", "test/test"),
        ("test/train", "test/val", "test/test"),
    ],
)
def test_own_splits_are_respected_however_they_are_spelled(make, splits):
    files = {}
    for split, each in zip(splits, (3, 2, 1), strict=True):
        files |= photos_in(f"{split}/a", f"{split}/b", each=each)
    found = open_photos(make(files))
    assert (found.classes, sizes(found), found.notes) == (("a", "b"), (6, 4, 2), ())


def test_only_the_missing_split_is_made(make):
    path = make(photos_in("train/Leaf Spot", "train/b", each=7) | photos_in("test/leaf_spot", "test/B"))
    found = open_photos(path)
    assert sizes(found) == (12, 2, 8)
    assert {each.label for each in found.test} == set(found.classes) == {"Leaf Spot", "b"}
    assert found.notes == ("Made val (2 photos) automatically, leaving 12 to train on.",)
    assert open_photos(path, split=False) == found


@pytest.mark.parametrize(("parent", "split"), [("test/", True), ("val/", True), ("", False)])
def test_a_set_for_measuring_comes_back_whole(make, parent, split):
    assert sizes(open_photos(make(photos_in(f"{parent}a", f"{parent}b")), split=split)) == (0, 0, 8)


def test_junk_is_ignored_and_names_take_one_unicode_form(make):
    files = photos_in("a", "রোগ", unicodedata.normalize("NFD", "café")) | JUNK | {"README.md": b""}
    found = open_photos(make(files), split=False)
    assert (found.classes, len(found.test), found.notes) == (("a", "café", "রোগ"), 12, ())


def test_whatever_is_left_out_is_named_and_logged_once(make, caplog, monkeypatch):
    monkeypatch.setattr(photoset, "log", logging.getLogger("captured"))
    bad = {"a/cut.jpg": jpeg(scene(1))[:900], "a/empty.PNG": b"", "b/clip.mp4": b"", "loose.jpg": b""}
    path = make(photos_in("a", "b") | photos_in("b/monday", each=1) | bad)
    for _ in range(2):
        found = open_photos(path)
        assert sum(sizes(found)) == 9
        assert "Skipped 2 unreadable photos." in found.notes
        for part in "cut.jpg", "empty.PNG", "clip.mp4", "loose.jpg", "monday", str(path):
            assert part in " ".join(found.details)
            assert part not in " ".join(found.notes)
    assert caplog.messages == [*found.notes, *found.details]


def test_a_class_too_small_for_every_split_is_named(make):
    found = open_photos(make(photos_in("a", each=3) | photos_in("b", each=2)))
    assert sizes(found) == (2, 2, 1)
    assert "Too few photos to put any in test: b." in found.notes


@pytest.mark.parametrize(
    ("folders", "extra", "message"),
    [
        ((), {"notes.txt": b""}, "No photos in"),
        ((), {"1.jpg": b""}, "not in class folders"),
        (("a",), {}, "only one class, a"),
        (("a", "b"), {"c/": b""}, "c has no photos"),
        (("a/x", "a/y"), {"c/": b""}, "c has no photos"),
        (("a",), {"b/1.jpg": b"text"}, "class b has no readable photos. Cannot read .*1.jpg"),
        (("a b", "a_b"), {}, "name the same class"),
        (("train/a", "train/b", "test/c"), {}, r"c is not among the training classes \(a, b\)"),
        (("val/a", "valid/a"), {}, "both a val split"),
        (("a", "b", "test/a"), {}, "Move the class folders into train"),
    ],
)
def test_a_bad_layout_is_explained(make, folders, extra, message):
    with pytest.raises(InputError, match=message):
        open_photos(make(photos_in(*folders, each=1) | extra))


def test_a_bad_path_or_zip_is_explained(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        open_photos(tmp_path / "missing")
    path = write_zip(tmp_path / "set", photos_in("a", "b"), zipfile.ZIP_BZIP2)
    with pytest.raises(InputError, match="other than deflate"):
        open_photos(path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="not a folder or a complete zip"):
        open_photos(path)


def test_a_zip_that_would_unpack_without_bound_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        archive.writestr("a/0.jpg", b"small")
        archive.filelist[0].file_size = 2 << 30
    with pytest.raises(InputError, match="times its size"):
        open_photos(tmp_path / "set.zip")


def test_a_zip_is_read_in_place_whatever_its_names(tmp_path):
    files = {name.replace("/", "\\"): data for name, data in photos_in("../a", "b").items()}
    path = write_zip(tmp_path / "set", files)
    assert open_photos(path).classes == ("a", "b")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (listing, "MAX_FILES", "over 3 files"),
        (photoset, "MAX_CLASS", "limit is 3"),
        (photo, "MAX_BYTES", "MB"),
    ],
)
def test_size_limits(make, monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 3)
    with pytest.raises(InputError, match=message):
        open_photos(make(photos_in("a", "b")))


def test_links_are_followed_but_not_in_circles(tmp_path):
    root = write_folder(tmp_path / "set", photos_in("a"))
    (root / "b").symlink_to(write_folder(tmp_path / "elsewhere", photos_in("b")) / "b")
    (root / "a/up").symlink_to(root)
    (root / "a/dead.jpg").symlink_to(tmp_path / "gone.jpg")
    found = open_photos(root, split=False)
    assert (len(found.test), found.notes[0]) == (8, "Skipped 1 unreadable photo.")


def test_only_a_changed_class_is_examined_again(make, monkeypatch, tmp_path):
    monkeypatch.setenv("EDGELEAF_CACHE", str(tmp_path / "cache"))
    files = photos_in("a", "b")
    path = make(files)
    before = open_photos(path)
    examined, real = [], search.examine
    monkeypatch.setattr(search, "examine", lambda *given: examined.append(given[0][0].label) or real(*given))
    assert (open_photos(path), examined) == (before, [])

    (write_folder if path.is_dir() else add_to_zip)(path, {"b/new.jpg": jpeg(scene(1))})
    after = open_photos(path)
    assert (sum(sizes(after)), examined) == (9, ["b"])
    for file in (tmp_path / "cache/photos").iterdir():
        file.write_text("[damaged")
    assert open_photos(path) == after


def add_to_zip(path, files):
    with zipfile.ZipFile(path, "a") as archive:
        for name, data in files.items():
            archive.writestr(name, data)


def encoded(image, kind):
    image.save(file := io.BytesIO(), kind)
    return file.getvalue()


def test_a_photo_replaced_under_the_same_size_and_time_is_seen_afresh(tmp_path):
    files = {
        f"{label}/{n}.bmp": encoded(scene(n + ord(label) * 9), "BMP") for label in "ab" for n in range(3)
    }
    root = write_folder(tmp_path, files)
    before, status = photoset.check_photos(root), (root / "a/0.bmp").stat()
    (root / "a/0.bmp").write_bytes(files["a/1.bmp"])
    os.utime(root / "a/0.bmp", ns=(status.st_atime_ns, status.st_mtime_ns))
    after = photoset.check_photos(root)
    assert [len({each.stamp for each in checked.found.readable}) for checked in (before, after)] == [6, 5]
    assert (len(before.found.alike), len(after.found.alike)) == (0, 1)


def test_a_moved_or_zipped_set_is_not_examined_again(tmp_path, monkeypatch):
    files = photos_in("a", "b")
    before = contents(open_photos(write_folder(tmp_path / "set", files)))
    monkeypatch.setattr(search, "examine", None)
    assert contents(open_photos(shutil.copytree(tmp_path / "set", tmp_path / "moved"))) == before
    assert contents(open_photos(write_zip(tmp_path / "set", files))) == before


def test_photos_are_known_by_their_content_whatever_their_extension(make, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(listing, "log", logging.getLogger("captured"), raising=False)
    kinds = {"a/IMG_1": "JPEG", "a/2.jpg_large": "PNG", "a/v1.3": "WEBP", "b/4.bin": "BMP", "b/5": "TIFF"}
    files = {name: encoded(scene(seed), kind) for seed, (name, kind) in enumerate(kinds.items())}
    files |= {"a/README": b"BMI of leaves", "b/5.dng": files["b/5"]}
    found = open_photos(make(files), split=False)
    assert (len(found.test), found.notes) == (5, ("Left out 2 files other than photos.",))
    loose = write_folder(tmp_path / "loose", files)
    assert find_photos(loose) == sorted(loose / name for name in kinds)
    assert "README" in caplog.messages[-1]


def test_stream_keeps_the_order_and_reads_only_what_is_asked_for(make):
    photos = open_photos(make(photos_in("a", "b")), split=False).test
    size = Resize(6, 10)
    batches = list(stream(photos, size, batch=3))
    assert [len(each) for each in batches] == [3, 3, 2]
    np.testing.assert_array_equal(np.concatenate(batches), [prepare(each.read(), size) for each in photos])
    remaining = iter(photos)
    next(stream(remaining, size, batch=3))
    assert len(list(remaining)) == 5


def test_find_photos(tmp_path):
    write_folder(tmp_path, JUNK | dict.fromkeys(["b.JPG", "a/deep/c.heic", "a/notes.txt"], b""))
    assert find_photos(tmp_path) == [tmp_path / "a/deep/c.heic", tmp_path / "b.JPG"]


def test_importing_loads_nothing_heavy():
    code = "import sys, edgeleaf.photos; print({'cv2', 'keras', 'scipy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
