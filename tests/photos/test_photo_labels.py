import json
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgeleaf.photos import match_labels, read_labels
from edgeleaf_runtime import InputError

MANGO = (
    *("Anthracnose", "Bacterial Canker", "Cutting Weevil", "Die Back"),
    *("Gall Midge", "Healthy", "Powdery Mildew", "Sooty Mould"),
)
BEANS = ("angular_leaf_spot", "bean_rust", "healthy")
LABELS = ("Healthy", "Café rust", "রোগ")


@settings(derandomize=True, database=None, max_examples=50, deadline=None)
@given(
    st.lists(st.sampled_from((*MANGO, "Mancha café")), min_size=1, unique=True),
    st.sampled_from([str.upper, str.lower, lambda name: unicodedata.normalize("NFD", name)]),
    st.sampled_from(["", "_", "-", "  "]),
)
def test_any_spelling_of_some_labels_matches(chosen, respell, gap):
    labels = (*MANGO, "Mancha café")
    expected = {respell(name).replace(" ", gap): labels.index(name) for name in chosen}
    assert match_labels(list(expected), labels) == expected


@pytest.mark.parametrize(
    ("classes", "labels"),
    [
        (BEANS, MANGO),
        (MANGO, BEANS),
        (("anthracnose", "healthy", "leaf_crinckle", "powdery_mildew", "yellow_mosaic"), MANGO),
        (("anthracnose", "healthy", "powdery_mildew", "yellow_mosaic"), MANGO),
        (("healthy", "blight"), ("healthy", "rust")),
        (("potato_early_blight", "potato_late_blight"), ("tomato_early_blight", "tomato_late_blight")),
    ],
)
def test_other_classes_are_not_a_near_miss(classes, labels):
    assert match_labels(classes, labels) is None


@pytest.mark.parametrize(
    ("classes", "labels", "message"),
    [
        ((*MANGO[:-1], "Sooty Mold"), MANGO, "'Sooty Mold'.*did you mean 'Sooty Mould'"),
        (("Helthy", "Anthracnose"), MANGO, "'Helthy'.*did you mean 'Healthy'"),
        ((*MANGO, "misc"), MANGO, "'misc' is not one of"),
        (("Die Back", "Gall Midge", "misc"), MANGO, "'misc' is not one of"),
        (("healthy", "rust", "misc"), ("healthy", "rust"), "'misc' is not one of"),
        (("angular_leaf_spot", "rust", "healthy"), BEANS, "'rust'.*without a folder: bean_rust"),
        (("ab", "c"), ("a b", "a_b", "c"), "'ab' matches several"),
    ],
)
def test_a_near_miss_is_named(classes, labels, message):
    with pytest.raises(InputError, match=message):
        match_labels(classes, labels)


@pytest.mark.parametrize(
    "text",
    [
        "Healthy\nCafé rust\nরোগ",
        "\ufeffHealthy \r\n\r\nCafé rust\r\nরোগ\r\n\r\n",
        "0 Healthy\n1 Café rust\n2 রোগ\n",
        "1. Healthy\n2. Café rust\n3. রোগ\n",
        "2:রোগ\n0\tHealthy\n1,Café rust\n",
        json.dumps(LABELS),
        json.dumps(["Healthy", "Café\nrust", "রোগ"]),
        json.dumps({"2": "রোগ", "0": "Healthy", "1": "Café rust"}),
        "\ufeff" + json.dumps({"Café rust": 1, "Healthy": 0, "রোগ": 2}, indent=2),
    ],
)
def test_label_files(tmp_path, text):
    (tmp_path / "labels.txt").write_bytes(text.encode())
    assert read_labels(tmp_path / "labels.txt") == LABELS


@pytest.mark.parametrize("name", ["labels.csv", "labels.txt"])
@pytest.mark.parametrize(
    "text",
    [
        'index,name\n0,Healthy\n1,"Rust, café"\n2,রোগ\n',
        '\ufeff"0","Healthy"\r\n"1","Rust, café"\r\n"2","রোগ"\r\n',
        "nom;numéro\nরোগ;3\nHealthy;1\nRust, café;2\n;\n",
        "Healthy\t0\nRust, café\t1\nরোগ\t2",
        ',id,code,label,photos\n0,2,r,রোগ,40\n1,0,h,Healthy,51\n2,1,c,"Rust, café",9\n',
        'My classes,\n\nindex, name\n0, Healthy\n1, "Rust, café"\n2, রোগ',
    ],
)
def test_a_csv_of_index_and_name(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_labels(tmp_path / name) == ("Healthy", "Rust, café", "রোগ")


@pytest.mark.parametrize("text", ["label\na\nb", '"a"\n"b"', "a,b", "0,a\n1,b,\n", "0.0,a\n1.0,b"])
def test_a_csv_of_names(tmp_path, text):
    (tmp_path / "labels.csv").write_text(text)
    assert read_labels(tmp_path / "labels.csv") == ("a", "b")


@pytest.mark.parametrize(
    "text",
    ["index\n0\n1", "index,name", "a,x\nb,y", "i,en,fr\n0,a,x\n1,b,y", "i,name\n0,a\n,b", "i,name\n0,a\n2,b"],
)
def test_an_unclear_csv_is_refused(tmp_path, text):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(InputError, match="a CSV of index and name"):
        read_labels(tmp_path / "labels.csv")


@pytest.mark.parametrize(
    "labels",
    [("2 spotted mite", "healthy"), ("10", "2", "1"), ("Pepper, bell", "Corn, rust"), ("ok", "rust, 2")],
)
def test_numbers_that_belong_to_names_stay(tmp_path, labels):
    (tmp_path / "labels.txt").write_text("\n".join(labels))
    assert read_labels(tmp_path / "labels.txt") == labels


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "Check the path"),
        (b"\n\n", "it is empty"),
        (b"a b\nA_B", "'a b' appears twice"),
        (b"0 a\n2 b", "'b' has the number 2 where 1"),
        (b'["a", ""]', "a label is empty"),
        (b'{"a": "b"}', "not a list of names"),
        (b"['a', 'b']", "line 1"),
        ("a\nb".encode("utf-16"), "Save the file as UTF-8"),
        pytest.param(b"a" * (5 << 20), "over 4 MB", id="huge"),
    ],
)
def test_a_bad_label_file_is_explained(tmp_path, data, message):
    if data is not None:
        (tmp_path / "labels.txt").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_labels(tmp_path / "labels.txt")
