from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageFilter

from edgeleaf_export.data.synthetic_leaves import draw_leaves
from edgeleaf_export.data.synthetic_outliers import blank_frames
from edgeleaf_runtime.answers import BETWEEN, BLURRED, DARK, FOREIGN, answer, combine, fault_in, is_healthy
from edgeleaf_runtime.manifest import Resize, Thresholds
from edgeleaf_runtime.photo import prepare

LABELS, LIMITS, SIZE = ("blight", "healthy", "rust"), Thresholds(between_below=0.6), Resize(160, 160)
LEAVES = [prepare(leaf, SIZE) for leaf in draw_leaves(12, seed=3)]
HEALTHY, RUST, BLIGHT = [0.01, 0.98, 0.01], [0.05, 0.05, 0.9], [0.9, 0.05, 0.05]


def leaf(probabilities, fault=None):
    return answer(LABELS, probabilities, 0.1 if fault else 0.9, fault, LIMITS)


def faults(change):
    return {fault_in(np.asarray(change(Image.fromarray(each))), None, LIMITS) for each in LEAVES}


def test_pixels_alone_tell_dark_blurred_and_blank_photos():
    assert faults(lambda image: image) == {None}
    assert faults(lambda image: image.point(lambda level: level // 10)) == {DARK}
    checks = np.tile(np.kron([[40, 220], [220, 40]], np.ones((20, 20))), (4, 4)).astype(np.uint8)
    board = Image.fromarray(checks).convert("RGB")
    assert fault_in(np.asarray(board), None, LIMITS) is None
    for blur in (ImageFilter.GaussianBlur(5), ImageFilter.BoxBlur((9, 0)), ImageFilter.BoxBlur((0, 9))):
        assert fault_in(np.asarray(board.filter(blur)), None, LIMITS) == BLURRED


@pytest.mark.parametrize("shape", [(160, 160, 3), (480, 640, 3)])
def test_no_blank_frame_passes_even_if_the_model_finds_it_familiar(shape):
    for name, frame in blank_frames(shape).items():
        assert fault_in(prepare(frame, SIZE), 1.0, Thresholds(look_up_to=0.7)) == (
            DARK if "black" in name else FOREIGN
        )


def test_familiarity_decides_for_a_sharp_bright_photo():
    assert [fault_in(LEAVES[0], each, LIMITS) for each in (0.0, 0.49, 0.5)] == [FOREIGN, FOREIGN, None]
    assert fault_in(LEAVES[0], 0.8, Thresholds(foreign_below=0.9, look_up_to=0.7)) == FOREIGN


@pytest.mark.parametrize(
    ("leaves", "label", "reason"),
    [
        ([leaf(HEALTHY)] * 9 + [leaf(RUST)], "rust", None),
        ([leaf(HEALTHY)] * 9 + [leaf([0, 0.3, 0.7])], "healthy", BETWEEN),
        ([leaf(HEALTHY)] * 2 + [leaf([0, 0.45, 0.55])], "healthy", None),
        ([leaf(HEALTHY)] * 2 + [leaf(RUST, FOREIGN), leaf(RUST, DARK)], "healthy", None),
        ([leaf(HEALTHY)] + [leaf(RUST, BLURRED)] * 9, "healthy", BLURRED),
        ([leaf(RUST), leaf(BLIGHT)], "blight", BETWEEN),
        ([leaf(RUST, DARK), leaf(RUST, BLURRED), leaf(RUST, BLURRED)], "rust", BLURRED),
    ],
)
def test_the_leaves_of_one_plant(leaves, label, reason):
    plant = combine(leaves, LIMITS)
    assert (plant.label, plant.reason, plant.unsure) == (label, reason, reason is not None)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.integers(0, 2**32), st.lists(st.sampled_from([None, None, DARK, FOREIGN]), min_size=1, max_size=6))
def test_combining_ignores_order_and_leaves_one_photo_alone(seed, kinds):
    random = np.random.default_rng(seed)
    leaves = [leaf(random.dirichlet([0.4] * 3).tolist(), kind) for kind in kinds]
    plant, backwards = combine(leaves, LIMITS), combine(leaves[::-1], LIMITS)
    assert (plant.label, plant.reason) == (backwards.label, backwards.reason)
    assert sum(plant.probabilities.values()) == pytest.approx(1)
    assert replace(combine(leaves[:1], LIMITS), left_out={}) == leaves[0]
    assert sum(plant.left_out.values()) == sum(map(bool, kinds))
    sure = {each.label for each in leaves if not each.unsure} - {"healthy"}
    assert sure <= {plant.label, *plant.also}
    assert plant.unsure or sure <= {plant.label}


@pytest.mark.parametrize(
    "labels",
    [
        ("grape leaf", "black rot"),
        ("sain", "mildiou"),
        ("健康", "锈病"),
        ("grape leaf", "black rot", "Tomato___healthy"),
        ("Sano", "Roya", "Healthy"),
        ("Healthy", "semi-healthy"),
        ("Apple healthy", "healthyish", "Corn healthy"),
        ("rust", "blight", "healthy"),
    ],
)
@pytest.mark.parametrize("confidence", [0.65, 0.99])
def test_many_leaves_of_the_first_class_never_hide_one_of_the_second(labels, confidence):
    many, one = (
        answer(labels, [first, 1 - first, 0][: len(labels)], None, None, LIMITS)
        for first in (0.99, 1 - confidence)
    )
    plant = combine([many] * 9 + [one], LIMITS)
    assert plant.label == labels[1] or (plant.unsure and plant.also == [labels[1]])


def test_which_labels_say_healthy():
    assert all(map(is_healthy, ["Healthy", "Tomato___healthy", "healthyLeaf", "Melon healthy"]))
    assert all(map(is_healthy, ["Jamun healthy", "Arjun_healthy", "JamunHealthy", "Pinot - HEALTHY"]))
    assert not any(map(is_healthy, ["rust", "Unhealthy", "not healthy", "non_healthy", "LeafNotHealthy"]))


def test_smooth_blank_paper_does_not_pass_even_if_the_model_finds_it_familiar():
    shading = np.linspace(200, 250, 128)[:, None] + 2 * np.sin(np.arange(128) / 2.5)
    paper = np.dstack([shading.astype(np.uint8)] * 3)
    assert fault_in(paper, 0.9, Thresholds()) == FOREIGN
