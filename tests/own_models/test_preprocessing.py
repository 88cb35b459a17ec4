"""Finding how a network wants its photos, and checking that it works."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from edgeleaf.models.own import opening
from edgeleaf.photos import Photo, PhotoSet
from edgeleaf_export.execution.runners import logits, pooled
from edgeleaf_export.frontends import About
from edgeleaf_export.frontends.network import Network
from edgeleaf_export.frontends.preprocessing.hints import misfit, scale_inside
from edgeleaf_export.frontends.preprocessing.overrides import PreprocessingOverrides
from edgeleaf_export.frontends.preprocessing.racing import scores
from edgeleaf_export.frontends.preprocessing.scales import (
    CAFFE,
    COMMON_FILTERS,
    COMMON_FITS,
    IMAGENET,
    RAW,
    SCALES,
    SIGNED,
    UNIT,
    Fit,
    Preprocessing,
    Scale,
)
from edgeleaf_export.ir import INPUT, Layer, affine
from edgeleaf_export.passes.scaling import with_scaling
from edgeleaf_export.pruning.truncation import fit_classifier
from edgeleaf_runtime import InputError
from edgeleaf_runtime.manifest import Resize
from edgeleaf_runtime.photo import prepare
from tiny import SIDE, Builder

LABELS = ("blight", "healthy", "mildew", "rust")
PER_CLASS = 16


def tinted(number, random):
    """Classes that differ a little in colour, so that the values matter."""
    colour = [(100, 110, 70), (70, 130, 70), (140, 160, 110), (140, 110, 50)][number]
    return colour + random.normal(0, 4, 3) + random.normal(0, 10, (SIDE, SIDE, 3))


def grainy(number, random):
    """Classes that differ in a grain that antialiasing removes."""
    return 128 + random.normal(0, 5 + 15 * number, (3 * SIDE, 3 * SIDE, 3))


def framed(number, random):
    """The class is in the middle, between two wide margins of any colour."""
    margins = np.broadcast_to(random.uniform(0, 255, 3), (SIDE, SIDE, 3))
    return np.hstack([margins, tinted(number, random), margins])


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    def written(draw):
        folder, random, photos = tmp_path_factory.mktemp("photos"), np.random.default_rng(0), []
        for index in range(PER_CLASS * len(LABELS)):
            path = str(folder / f"{index}.png")
            Image.fromarray(draw(index % 4, random).clip(0, 255).astype(np.uint8)).save(path)
            photos.append(Photo(LABELS[index % 4], path, path, path))
        unreadable = tuple(replace(photo, file="absent") for photo in photos)
        return PhotoSet(LABELS, tuple(photos), unreadable, unreadable)  # only training photos may be read

    return {draw: written(draw) for draw in (tinted, grainy, framed)}


def only(photos, *classes):
    return replace(
        photos, classes=classes, train=tuple(each for each in photos.train if each.label in classes)
    )


def pixels_of(photos, size):
    return np.stack([prepare(photo.file, size) for photo in photos.train])


def fed(graph, preprocessing):
    scaled = with_scaling(graph, *preprocessing.arithmetic(), bgr=preprocessing.channels == "bgr")
    return replace(scaled, input=preprocessing.resize(graph.input))


def taught(photos, preprocessing):
    """A network with no scaling of its own, fitted to photos that are prepared by this preprocessing."""
    net = Builder()
    first = net.conv(INPUT, 24, 3, activation="relu")
    # As a folded batch norm leaves it: centred on the values that it was trained on.
    scale, shift = preprocessing.arithmetic()
    weight = net.layers[-1].weight / (40 * scale)
    bias = net.layers[-1].bias - weight.sum((1, 2)) @ (110 * scale + shift)
    net.layers[-1] = replace(net.layers[-1], weight=weight, bias=bias)
    last = net.conv(first, 48, activation="relu")
    graph = net.finish(last, len(LABELS))
    whole = fed(graph, preprocessing)
    features = pooled(whole, [last])(pixels_of(photos, whole.input))
    return fit_classifier(graph, last, features, 8 * np.eye(4)[np.arange(len(features)) % 4]).graph


@pytest.fixture
def opened(monkeypatch):
    def run(graph, photos, labels=LABELS, notes=None, metadata=(), **stated):
        network = Network(graph, about=About(metadata=dict(metadata)))
        monkeypatch.setattr(opening, "load_network", lambda *_: network)
        notes = [] if notes is None else notes
        overrides = PreprocessingOverrides.parse(**stated)
        teacher, card = opening.open_own(Path("absent/leaves.onnx"), photos, labels, overrides, notes)
        return teacher.graph, card

    return run


def found(card, *aspects):
    return tuple(card.provenance["preprocessing"][aspect] for aspect in aspects)


@pytest.mark.parametrize("channels", ["rgb", "bgr"])
@pytest.mark.parametrize("name", SCALES)
def test_each_scale_and_channel_order_is_found(sets, opened, name, channels):
    photos, preprocessing = sets[tinted], Preprocessing(SCALES[name], channels)
    network = taught(photos, preprocessing)
    graph, card = opened(network, photos)
    assert found(card, "scale", "channels") == (name, channels)
    assert graph.input == card.input == Resize(SIDE, SIDE)
    pixels = pixels_of(photos, graph.input)[:4]
    np.testing.assert_allclose(logits(graph, pixels), logits(fed(network, preprocessing), pixels))


def test_an_aliased_filter_is_found_and_each_photo_is_read_once_for_each_resizing(sets, opened, monkeypatch):
    photos, read, names = sets[grainy], Photo.read, []
    monkeypatch.setattr(Photo, "read", lambda photo: names.append(photo.name) or read(photo))
    graph, card = opened(taught(photos, Preprocessing(UNIT, "rgb", "nearest")), photos)
    assert found(card, "scale", "filter") == ("0-1", "nearest")
    assert graph.input == card.input == Resize(SIDE, SIDE, "nearest")
    assert max(map(names.count, names)) <= len(COMMON_FILTERS) + 2 * (len(COMMON_FITS) - 1)


def test_a_crop_is_found_and_the_note_says_what_was_stated(sets, opened):
    photos, notes = sets[framed], []
    graph, _ = opened(
        taught(photos, Preprocessing(SIGNED, "rgb", fit=Fit("crop"))), photos, notes=notes, scale="tf"
    )
    assert graph.input.fit == "crop"
    assert notes[-1].startswith("Preprocessing: --scale -1..1 (stated); --channels rgb --fit crop")
    assert "(found on the training photos); --filter bilinear (assumed)." in notes[-1]


OWN = Scale("", (80, 150, 50), (30, 60, 35))


def own_statistics(photos):
    pixels = pixels_of(photos, Resize(SIDE, SIDE))
    return Scale("", tuple(pixels.mean((0, 1, 2))), tuple(pixels.std((0, 1, 2))))


@pytest.mark.parametrize("channels", ["rgb", "bgr"])
@pytest.mark.parametrize("scale", [own_statistics, lambda _: OWN], ids=["the photos' own", "another set's"])
def test_a_mean_and_deviation_of_the_model_s_own_are_fitted(sets, opened, scale, channels):
    photos, order = sets[tinted], slice(None, None, -1 if channels == "bgr" else 1)
    wanted = Scale("", scale(photos).mean[order], scale(photos).deviation[order])
    graph, card = opened(taught(photos, Preprocessing(wanted, channels)), photos)
    assert card.provenance["preprocessing"]["origin"]["scale"] == "fitted on the training photos"
    random = np.random.default_rng(1)
    unseen = np.stack([tinted(index % 4, random) for index in range(80)]).clip(0, 255).astype(np.uint8)
    assert np.mean(logits(graph, unseen).argmax(1) == np.arange(80) % 4) >= 0.95


@pytest.mark.parametrize("seed", range(4))
def test_mislabelled_photos_do_not_fit_a_right_scale_away(sets, opened, seed):
    photos, random = sets[tinted], np.random.default_rng(seed)
    noisy = [replace(p, label=random.choice(LABELS)) if random.random() < 0.3 else p for p in photos.train]
    _, card = opened(taught(photos, Preprocessing(IMAGENET, "rgb")), replace(photos, train=tuple(noisy)))
    assert found(card, "scale", "channels") == ("imagenet", "rgb")


@pytest.mark.parametrize(
    ("metadata", "scale", "origin"),
    [
        ({"author": "Teachable Machine"}, SIGNED, "assumed, as Teachable Machine does"),
        ({"author": "Ultralytics"}, UNIT, "assumed, as Ultralytics does"),
        ({"task": "classify", "names": "{}"}, UNIT, "assumed, as Ultralytics does"),
        ({}, UNIT, "assumed"),
    ],
)
def test_square_photos_leave_the_fit_to_the_file_s_maker(sets, opened, metadata, scale, origin):
    graph, card = opened(taught(sets[tinted], Preprocessing(scale, "rgb")), sets[tinted], metadata=metadata)
    assert card.provenance["preprocessing"]["origin"]["fit"] == origin
    assert graph.input.fit == ("crop" if metadata else "squash")
    wide = pixels_of(sets[framed], graph.input)
    assert (np.mean(logits(graph, wide).argmax(1) == np.arange(len(wide)) % 4) > 0.95) == bool(metadata)


@pytest.mark.parametrize("inside", [UNIT, SIGNED, IMAGENET, CAFFE], ids=str)
@pytest.mark.parametrize(
    "stated", [{"scale": name} for name in SCALES if name != "0-255"] + [{"mean": 0.5, "std": 0.25}], ids=str
)
def test_a_scale_on_top_of_the_graph_s_own_is_refused(sets, opened, inside, stated):
    network = fed(taught(sets[tinted], Preprocessing(inside, "rgb")), Preprocessing(inside, "rgb"))
    for photos in None, sets[tinted], only(sets[tinted], "rust"):
        with pytest.raises(InputError, match="would scale them twice"):
            opened(network, photos, **stated)
    assert found(opened(network, None, scale="0-255")[1], "scale") == ("0-255",)


@pytest.mark.parametrize("scale", [SIGNED, IMAGENET, CAFFE], ids=str)
def test_a_leading_batch_norm_is_no_second_scaling(opened, scale):
    gain, shift = Preprocessing(scale, "rgb").arithmetic()
    deviation = gain * [52, 47, 56]
    net = Builder()
    net.layers[1] = affine("norm", INPUT, 1 / deviation, -(gain * [118, 128, 100] + shift) / deviation)
    network = net.finish(net.conv("norm", 8, 3, activation="relu"), len(LABELS))
    assert found(opened(network, None, scale=scale.name)[1], "scale") == (scale.name,)


@pytest.mark.parametrize(
    ("draw", "stated", "better"),
    [
        (tinted, {"scale": "0-255"}, "--scale 0-1"),
        (tinted, {"channels": "bgr"}, "--channels rgb"),
        (grainy, {"scale": "0-1", "filter": "bilinear"}, "--filter nearest"),
    ],
)
def test_a_stated_choice_far_below_another_stops_and_names_it(sets, opened, draw, stated, better):
    network = taught(sets[draw], Preprocessing(UNIT, "rgb", "nearest"))
    with pytest.raises(InputError, match=f"and with {better} it gets"):
        opened(network, sets[draw], **stated)


def test_a_stated_choice_that_does_as_well_is_kept(sets, opened):
    network = taught(sets[tinted], Preprocessing(SIGNED, "rgb"))
    graph, card = opened(network, sets[tinted], mean=0.49, std=0.5, filter="lanczos", fit="crop:0.9")
    assert graph.input == Resize(SIDE, SIDE, "lanczos", "crop", 0.9)
    assert found(card, "scale", "mean", "std") == ("custom", [124.95] * 3, [127.5] * 3)


def test_candidates_that_tie_and_answer_differently_are_asked_about(sets, opened):
    photos = sets[tinted]
    network = taught(photos, Preprocessing(UNIT, "rgb"))
    # Every other photo has its colours swapped, so each channel order is right about half.
    for photo in photos.train[:32]:
        Image.fromarray(np.asarray(Image.open(photo.file))[..., ::-1]).save(f"{photo.file}.bmp")
    mixed = replace(
        photos, train=(*(replace(p, file=f"{p.file}.bmp") for p in photos.train[:32]), *photos.train[32:])
    )
    with pytest.raises(InputError, match=r"cannot tell --channels \w+ from --channels \w+"):
        opened(network, mixed, scale="0-1")
    assert found(opened(network, mixed, scale="0-1", channels="bgr")[1], "channels") == ("bgr",)


def test_without_photos_the_scale_must_be_stated_or_in_the_graph(sets, opened):
    network, notes = taught(sets[tinted], Preprocessing(IMAGENET, "rgb")), []
    for photos in (None, replace(sets[tinted], train=(), val=())):
        with pytest.raises(InputError, match="State it with --scale"):
            opened(network, photos)
    assert found(opened(network, None, scale="caffe")[1], "channels") == ("bgr",)
    _, card = opened(fed(network, Preprocessing(IMAGENET, "rgb")), None, notes=notes)
    assert found(card, "scale") == ("0-255",)
    assert "(found in the graph" in notes[-1]


def test_photos_overrule_the_graph_of_a_model_that_was_scaled_twice(sets, opened):
    twice = replace(UNIT, name="", deviation=(255 * 255,))
    network = fed(taught(sets[tinted], Preprocessing(twice, "rgb")), Preprocessing(UNIT, "rgb"))
    assert scale_inside(network) == RAW
    for stated in {}, {"scale": "0-1"}:
        assert found(opened(network, sets[tinted], **stated)[1], "scale") == ("0-1",)


@pytest.mark.parametrize(
    ("gain", "shift", "scale"),
    [
        (1 / 255, 0, RAW),
        (1 / 127.5, -1, RAW),
        (1, -115, RAW),
        (1 / 0.229, -2.1, UNIT),
        (2, -1, UNIT),
        (1, 0, None),
        (0.458, -0.03, None),  # torchvision's Inception turns ImageNet's scale into its own
    ],
)
def test_scaling_inside_a_graph_is_recognised(gain, shift, scale):
    net = Builder()
    net.layers[1] = affine("norm", INPUT, np.full(3, gain), np.full(3, shift))
    assert scale_inside(net.finish(net.conv("norm", 8, 3, activation="relu"))) == scale


def test_scaling_is_recognised_behind_a_resize():
    net = Builder()
    net.layers.insert(1, Layer("smaller", "resize", (INPUT,), shape=(16, 16, 3)))
    net.layers[2] = affine("norm", "smaller", np.full(3, 1 / 255), np.zeros(3))
    assert scale_inside(net.finish(net.conv("norm", 8, 3, activation="relu"))) == RAW


def test_values_can_be_too_faint_or_too_loud_for_the_first_layer(sets):
    net = Builder()
    capped = net.finish(net.conv(INPUT, 8, 3, activation="relu6"))
    assert [misfit(capped, Preprocessing(scale, "rgb")) for scale in (SIGNED, CAFFE)] == [False, True]
    for_raw = taught(sets[tinted], Preprocessing(RAW, "rgb"))
    assert [misfit(for_raw, Preprocessing(scale, "rgb")) for scale in (RAW, UNIT)] == [False, True]


@pytest.mark.parametrize("order", [(1, 0, 2, 3), (3, 0, 1, 2), (2, 3, 0, 1)])
@pytest.mark.parametrize("classes", [LABELS, LABELS[:3]])
def test_labels_in_another_order_are_found_with_the_preprocessing(sets, opened, order, classes):
    network = taught(sets[tinted], Preprocessing(IMAGENET, "rgb"))
    with pytest.raises(InputError, match=f"--scale imagenet .* in this order: {', '.join(LABELS)}"):
        opened(network, only(sets[tinted], *classes), tuple(LABELS[index] for index in order))


def test_a_model_that_does_not_work_is_refused(sets, opened):
    photos = sets[tinted]
    network = taught(photos, Preprocessing(UNIT, "rgb"))
    stuck = network.replacing({network.output.name: replace(network.output, bias=np.float32([0, 0, 1e6, 0]))})
    with pytest.raises(InputError, match="answers mildew for every one of 64"):
        opened(stuck, photos)
    unrelated = tuple(replace(photo, label=LABELS[index // 16]) for index, photo in enumerate(photos.train))
    with pytest.raises(InputError, match="no better than chance"):
        opened(network, replace(photos, train=unrelated))


@pytest.mark.parametrize("label", LABELS)
@pytest.mark.parametrize("name", SCALES)
def test_photos_of_one_class_give_the_right_scale_or_a_question(sets, opened, name, label):
    photos, preprocessing = only(sets[tinted], label), Preprocessing(SCALES[name], SCALES[name].channels)
    network = taught(sets[tinted], preprocessing)
    try:
        assert found(opened(network, photos)[1], "scale", "channels") == (name, preprocessing.channels)
    except InputError as error:
        assert "--scale" in str(error)
        assert found(opened(network, photos, scale=name)[1], "channels") == (preprocessing.channels,)


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(st.integers(0, 1000), st.integers(2, 38), st.floats(1e-3, 1e3))
def test_a_score_follows_the_answer_and_ignores_confidence(seed, classes, factor):
    random = np.random.default_rng(seed)
    answers, truth = random.normal(size=(20, classes)), random.integers(classes, size=20)
    assert ((scores(answers, truth) > 0.5) == (answers.argmax(1) == truth)).all()
    np.testing.assert_allclose(scores(factor * answers + 3, truth), scores(answers, truth), atol=1e-6)


def test_a_named_scale_that_a_fit_ties_with_is_only_assumed(sets, opened):
    photos = sets[tinted]
    noisy = [replace(p, label=LABELS[0]) if at % 9 == 0 else p for at, p in enumerate(photos.train)]
    network = taught(photos, Preprocessing(IMAGENET, "rgb"))
    _, card = opened(network, replace(photos, train=tuple(noisy)))
    assert found(card, "scale") == ("imagenet",)
    assert card.provenance["preprocessing"]["origin"]["scale"] == "assumed"
