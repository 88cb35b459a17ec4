"""Sets as they are published. Each file's bytes say what it truly is."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from photo_samples import write_folder, write_zip

from edgeleaf.photos import read_labels
from edgeleaf.photos.layouts.layout import find_layout
from edgeleaf.photos.layouts.listing import list_set
from edgeleaf.training.crops import find_crops
from edgeleaf_runtime import InputError

CLASSES = ("healthy", "rust")
ROWS = [(number, CLASSES[number % 2]) for number in range(6)]


@pytest.fixture(params=[write_folder, write_zip])
def read(request, tmp_path):
    return lambda files: find_layout(list_set(request.param(tmp_path / "set", files)))


def tree(*patterns):
    """Two photos of each class in each pattern, where * stands for the class."""
    return {
        f"{pattern.replace('*', label)}/{number}.jpg": f"{label} {pattern}".encode()
        for pattern in patterns
        for label in CLASSES
        for number in range(2)
    }


def found(layout):
    for photos in layout.splits.values():
        assert all(photo.read().decode().split()[0] == photo.label for photo in photos)
    assert layout.classes == CLASSES
    return {
        split: {photo.read().decode().split(" ", 1)[1] for photo in photos}
        for split, photos in layout.splits.items()
    }


@pytest.mark.parametrize(
    "splits",
    [
        {"train": "train_images/*", "test": "test_images/*"},
        {"train": "x/Leaves Train v2/*", "val": "x/ValidationImages/*", "test": "x/leaves-test/*"},
        {"train": "entrenamiento/*", "val": "validación/*", "test": "prueba/*"},
        {"train": "训练集/*", "test": "测试集/*"},
        {"train": "mafunzo/*", "test": "test/*"},
        {"train": "*/train", "test": "*/test"},
        {"train": "x/*/Training", "val": "x/*/valid", "test": "x/*/Testing"},
        {"train": "*/*_train", "test": "*/*_test"},
        {"train": "*/oefenen", "test": "*/test"},
        {"train": "color/train/color/*", "test": "color/test/color/*"},
    ],
    ids=str,
)
def test_splits_are_never_classes_and_never_pooled(read, splits):
    assert found(read(tree(*splits.values()))) == {split: {each} for split, each in splits.items()}


@pytest.mark.parametrize("patterns", [("*/images",), ("*", "*/more"), ("*/*1", "*/*2")], ids=str)
def test_a_class_may_keep_its_photos_in_subfolders(read, patterns):
    assert found(read(tree(*patterns))) == {"all": set(patterns)}


def test_a_class_may_have_the_word_of_a_split_in_its_name(read):
    assert read(tree("*") | {"test strip/1.jpg": b""}).classes == (*CLASSES, "test strip")


@pytest.mark.parametrize(
    "patterns",
    [
        ("color/*", "grayscale/*", "segmented/*"),
        ("Original Dataset/*", "Augmented Dataset/Augmented Dataset/*"),
        ("mafunzo/*", "majaribio/*"),
        ("*/mafunzo", "*/majaribio"),
        ("color/train/*", "color/test/*", "grey/train/*", "grey/test/*"),
        ("train/color/*", "train/grey/*", "test/color/*", "test/grey/*"),
        ("bean/*", "fig/healthy"),
        ("Bean/Bean___*", "Fig/Fig___*"),
    ],
    ids=str,
)
def test_versions_crops_and_unknown_splits_are_refused(read, patterns):
    with pytest.raises(InputError, match=r"Cannot tell which folders are the classes.*pass one.*--per-crop"):
        read(tree(*patterns) | {patterns[0].split("/")[0].replace("*", "rust") + "/README.md": b""})


@pytest.mark.parametrize(
    ("patterns", "message"),
    [
        (("train_images", "test_images"), "not in class folders.*CSV"),
        (("original/*", "augmented/train/*", "augmented/test/*"), r"hold splits \(augmented\)"),
        (("train_a/*", "train_b/*"), "both a train split"),
    ],
)
def test_other_unclear_folders_are_explained(read, patterns, message):
    with pytest.raises(InputError, match=message):
        read(tree(*patterns))


def flat(folder):
    return {f"{folder}{number}.jpg": f"{label} {folder}".encode() for number, label in ROWS}


def table(header, row, rows=ROWS):
    lines = [row.format(n=n, label=label, h=1 - n % 2, r=n % 2, back=5 - n, third=n % 3) for n, label in rows]
    return "\r\n".join([header, *lines]).strip().encode()


KAGGLE = (
    flat("train_images/")
    | {f"test_images/{number}.jpg": b"unknown" for number in range(8)}
    | {"sample_submission.csv": table("id,label", "{n}.jpg,{third}"), "test.csv": table("id", "{n}.jpg")}
)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("image_id,label", "{n}.jpg,{label}"),
        ("", "{n},{label}"),
        ("\ufeffclase;archivo", '"{label}";"train_images\\{n}.JPG"'),
        ("path\tvariety\tDisease", "/kaggle/input/train_images/{n}.jpg\t{third}\t{label}"),
        ("image_id,healthy,rust,scab", "{n},{h},{r},0"),
        (",id,class_id,class_name", "{back},{n},{r},{label}"),
    ],
)
def test_a_flat_folder_takes_its_classes_from_a_csv(read, header, row):
    layout = read(KAGGLE | {"train.csv": table(header, row)})
    assert (found(layout), len(layout.splits["train"])) == ({"train": {"train_images/"}}, 6)
    assert layout.notes == ["Left out 8 photos without a label in the CSV."]


LABELS = table("file,label", "{n}.jpg,{label}")


@pytest.mark.parametrize(
    ("files", "splits"),
    [
        (flat("") | {"labels.csv": LABELS}, {"all": {""}}),
        (flat("my-test/a/") | {"my-test/train.csv": LABELS}, {"train": {"my-test/a/"}}),
        (flat("a/") | flat("b/") | {"x.csv": table("f,label", "b/{n}.jpg,{label}")}, {"all": {"b/"}}),
        (
            flat("train/") | flat("valid/") | {"train/_classes.csv": LABELS, "valid/_classes.csv": LABELS},
            {"train": {"train/"}, "val": {"valid/"}},
        ),
        (
            flat("train/") | flat("test/") | {"train.csv": LABELS, "test.csv": LABELS},
            {"train": {"train/"}, "test": {"test/"}},
        ),
        (
            flat("x/")
            | {
                "a.csv": table("f,k", "{n}.jpg,{r}"),
                "map.json": json.dumps(dict(enumerate(CLASSES))).encode(),
            },
            {"all": {"x/"}},
        ),
    ],
)
def test_where_tables_and_photos_may_lie(read, files, splits):
    assert found(read(files)) == splits


def test_a_column_may_give_the_splits(read):
    rows = table("f,set,k", "{n},train,{label}", ROWS[:4]) + b"\n" + table("", "{n},Test,{label}", ROWS[4:])
    layout = read(flat("images/") | {"data.csv": rows})
    assert (list(found(layout)), [len(each) for each in layout.splits.values()]) == (
        ["train", "test"],
        [4, 2],
    )


def test_absent_files_are_counted_and_a_repeated_row_counts_once(read):
    layout = read(KAGGLE | {"train.csv": LABELS + b"\n7.jpg,rust\n1.jpg,Rust"})
    assert (found(layout), len(layout.splits["train"])) == ({"train": {"train_images/"}}, 6)
    assert (layout.notes[1], layout.details[1]) == (
        "The CSV lists 1 photo that the set lacks.",
        "Not found: 7.jpg.",
    )


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (KAGGLE | {"train.csv": LABELS + b"\n1.jpg,healthy"}, "1.jpg is listed as both rust and healthy"),
        (KAGGLE | {"train.csv": table("f,a,b", "{n},{label},{third}")}, "which column.*a, b"),
        (KAGGLE | {"train.csv": table("f,a,b", "{n},{h},{r}") + b"\n1,1,1"}, "gives 1 2 classes"),
        (KAGGLE | {"train.csv": LABELS.replace(b"rust", b"caf\xe9")}, "not UTF-8"),
        (flat("a/") | flat("b/") | {"x.csv": LABELS}, "could mean"),
        (flat("a/") | flat("b/") | {"x.csv": table("f,k", "a/{n},{label}")}, "or the folders give"),
    ],
)
def test_an_unclear_table_is_explained(read, files, message):
    with pytest.raises(InputError, match=message):
        read(files)


@pytest.mark.parametrize("pattern", ["*", "*/train"])
@pytest.mark.parametrize(
    "text",
    [
        "f,camera\n{0}/0.jpg,a\n{0}/1.jpg,b\n{1}/0.jpg,a\n{1}/1.jpg,b",
        "f,label,category\n{0}/0.jpg,healthy,a\n{0}/1.jpg,healthy,b\n{1}/0.jpg,rust,a",
        "index,label\n0,healthy\n1,rust",
    ],
)
def test_class_folders_outrank_a_table_about_something_else(read, pattern, text):
    text = text.format(*(pattern.replace("*", label) for label in CLASSES))
    assert list(found(read(tree(pattern) | {"meta.csv": text.encode()})).values()) == [{pattern}]


NAMES = st.sampled_from(["a", "b", "A", "train", "test", "my_val", "day1"])
CELLS = st.sampled_from(["", "0", "1", "0.jpg", "1.jpg", "a/0.jpg", "a", "b", "label", "train", '"'])


@settings(derandomize=True, database=None, max_examples=150, deadline=None)
@given(st.lists(st.lists(NAMES, max_size=3), max_size=5), st.lists(st.lists(CELLS, max_size=3), max_size=5))
def test_any_set_is_explained_or_uses_each_photo_at_most_once(tmp_path_factory, folders, rows):
    root = tmp_path_factory.mktemp("any")
    files = {"/".join([*parts, f"{number}.jpg"]): b"" for parts in folders for number in range(2)}
    table = {"x.csv": "\n".join(map(",".join, rows)).encode()}
    with suppress(InputError):
        assert all(read_labels(write_folder(root, table) / "x.csv"))
    with suppress(InputError):
        layout = find_layout(list_set(write_zip(root / "set", files | table)))
        used = [photo.name for photos in layout.splits.values() for photo in photos]
        assert len(set(used)) == len(used)
        assert len(used) == len(files) or layout.notes[0].startswith(f"Left out {len(files) - len(used)} ")


def test_each_crop_may_have_any_layout(tmp_path):
    files = tree("bean/*", "fig/*/train", "fig/*/test", "oat/healthy") | flat("pea/") | {"pea/a.csv": LABELS}
    crops, skipped = find_crops(write_folder(tmp_path, files))
    assert ([crop.name for crop in crops], skipped) == (["bean", "fig", "pea"], ["oat"])
