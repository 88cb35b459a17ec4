import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.feature import graycomatrix, graycoprops
from skimage.filters import threshold_otsu

from edgeleaf.models.papers.dadensenet.features import between_class_variance
from edgeleaf_runtime import InputError
from edgeleaf_runtime.handcrafted import (
    LEVELS,
    NAMES,
    NEUTRAL,
    ROUGHEST,
    enhance,
    handcrafted_features,
    segment,
)
from tiny import pixels

GREEN = (50, 110, 40)


def ellipse(side, wide=0.4, high=0.2):
    rows, columns = np.indices((side, side)) / side - 0.5
    return (columns / wide) ** 2 + (rows / high) ** 2 < 1


def painted(mask, colour=GREEN, background=0):
    return np.where(mask[..., None], colour, background).astype(np.uint8)


def named(photo):
    return dict(zip(NAMES, handcrafted_features(photo), strict=True))


@pytest.mark.parametrize(("background", "light"), [(230, 1), (230, 0.3), (10, 1)])
def test_the_leaf_is_cut_out_whatever_the_light_and_the_background(background, light):
    leaf, lesion = ellipse(128), ellipse(128, 0.06, 0.06)
    photo = (painted(leaf & ~lesion, background=background) * light).astype(np.uint8)
    kept = segment(photo, NEUTRAL).any(2)
    assert (kept & leaf).sum() / (kept | leaf).sum() > 0.9
    assert kept[lesion].all()


def test_a_higher_threshold_keeps_more_of_a_dark_leaf():
    photo = painted(ellipse(64), background=230)
    low, high = (segment(photo, NEUTRAL + step).any(2).sum() for step in (-40, 40))
    assert low < ellipse(64).sum() < high


def test_specks_go_and_faint_contrast_grows():
    photo = np.tile(np.arange(128, dtype=np.uint8)[:, None, None] // 4 % 8 + 120, (1, 128, 3))
    specked = photo.copy()
    specked[5::8, 5::8] = 255
    assert (enhance(specked)[0] == enhance(photo)[0]).all()
    assert enhance(photo)[0].std() > 1.5 * photo.std()


@pytest.mark.parametrize("side", [96, 224])
def test_shape_and_colour_of_an_ellipse(side):
    found = named(painted(ellipse(side)))
    expected = {"area": np.pi * 0.08, "shape factor": np.pi / 8, "extent": np.pi / 4, "aspect": 0.5}
    expected |= {"solidity": 1, "hue 4": 1, "saturation 5": 1, "value 3": 1, "value 0": 0}
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=0.03)
    assert named(painted(ellipse(side, 0.3, 0.3)))["roundness"] > found["roundness"] + 0.1


def test_texture_agrees_with_scikit_image():
    grey, leaf = pixels(1, side=64)[0, ..., 1].clip(1), ellipse(64)
    levels = np.where(leaf, grey // (256 // LEVELS), LEVELS)
    counts = graycomatrix(levels, [1], np.arange(4) * np.pi / 4, LEVELS + 1, symmetric=True)
    matrix = counts[:-1, :-1].sum(3, keepdims=True)
    found = named(painted(leaf, grey[..., None].repeat(3, 2)))
    unscaled = {
        "contrast": (found["contrast"] * ROUGHEST) ** 2,
        "dissimilarity": found["dissimilarity"] * ROUGHEST,
        "homogeneity": found["homogeneity"],
        "energy": found["energy"],
        "correlation": 2 * found["correlation"] - 1,
        "entropy": found["entropy"] * np.log(LEVELS**2),
    }
    assert unscaled == pytest.approx({name: graycoprops(matrix, name).item() for name in unscaled}, rel=1e-5)


def test_between_class_variance_peaks_at_otsus_threshold():
    for photo in pixels(5):
        grey = enhance(photo)[1]
        assert between_class_variance(grey).argmax() == threshold_otsu(grey)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(arrays(np.uint8, st.tuples(st.integers(1, 20), st.integers(1, 20), st.just(3))), st.integers(0, 255))
def test_any_photo_gives_measures_from_0_to_1(photo, threshold):
    photo.flags.writeable = False
    cut = segment(photo[..., ::-1], threshold)
    assert (cut.shape, cut.dtype) == (photo.shape, np.uint8) and cut.any()
    for values in (
        handcrafted_features(cut),
        handcrafted_features(photo[..., ::-1]),
        handcrafted_features(np.zeros_like(photo)),
    ):
        assert (values.shape, values.dtype) == ((len(NAMES),), np.float32)
        assert ((values >= 0) & (values <= 1)).all()


def test_threads_get_the_same_numbers():
    def both(photo):
        return handcrafted_features(segment(photo, NEUTRAL))

    photos = pixels(60, side=96)
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(both, photos)), list(map(both, photos)))


def test_without_opencv_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(InputError, match="pip install opencv-python-headless"):
        segment(pixels(1)[0], NEUTRAL)
